// The recording, played in short overlapping grains, so that it can be slowed at the same pitch (WSOLA).

import { bisect, interpolate } from "./numbers.js";

/** @import { Media } from "./piece.js" */

const HOP_SECONDS = 0.06;
const SEARCH_SECONDS = 0.022;
const [BEFORE_ATTACK_SECONDS, AFTER_ATTACK_SECONDS] = [0.06, 0.08];
const STRIDE = 4;
const KEPT_SEGMENTS = 4;

export class Recording {
  /** By URL, from the least recently used. @type {Map<string, {samples?: Float32Array, loaded: Promise<void>}>} */
  #decoded = new Map();
  /** What followed the middle of the last grain, which the next should resemble. @type {Float32Array | null} */
  #sequel = null;

  /** @param {BaseAudioContext} context */
  constructor(context) {
    this.context = context;
    /** The samples from one grain to the next. Each is twice as long. */
    this.hop = Math.round(HOP_SECONDS * context.sampleRate);
    this.window = Float32Array.from({ length: 2 * this.hop }, (_, i) => Math.sin((Math.PI * i) / (2 * this.hop)) ** 2);
  }

  /**
   * Decodes the segment at that time of the piece. Only a few are kept, so memory does not grow.
   * @param {Media} media
   * @param {number} time
   */
  load(media, time) {
    const url = segmentAt(media, time)?.url;
    if (!url) return undefined;
    const entry = this.#decoded.get(url) ?? {
      loaded: fetch(url)
        .then((response) => response.arrayBuffer())
        .then((bytes) => this.context.decodeAudioData(bytes))
        .then((buffer) => {
          entry.samples = buffer.getChannelData(0);
        })
        // The transcription plays on without it.
        .catch(() => {}),
    };
    this.#decoded.delete(url);
    this.#decoded.set(url, entry);
    for (const old of [...this.#decoded.keys()].slice(0, -KEPT_SEGMENTS)) this.#decoded.delete(old);
    return entry.loaded;
  }

  /**
   * The grain whose middle is at `time` or, where it is `stretched`, near it and in phase with the last.
   * @param {Media} media
   * @param {number} time
   * @param {boolean} stretched
   */
  grain(media, time, stretched) {
    const { hop, context } = this;
    const segment = segmentAt(media, time);
    const samples = segment && this.#decoded.get(segment.url)?.samples;
    if (!samples) return null;
    let first = Math.round((time + media.offset - segment.start + media.margin) * context.sampleRate) - hop;
    if (stretched && this.#sequel) {
      first = bestMatch(samples, this.#sequel, first, Math.round(SEARCH_SECONDS * context.sampleRate), STRIDE);
      first = bestMatch(samples, this.#sequel, first, STRIDE, 1);
    }
    this.#sequel = samples.subarray(first + hop, first + 2 * hop);
    const buffer = context.createBuffer(1, 2 * hop, context.sampleRate);
    buffer.copyToChannel(
      this.window.map((weight, i) => weight * segment.gain * (samples[first + i] ?? 0)),
      0,
    );
    return buffer;
  }
}

/**
 * Where to take the sound for `time` from. Attacks pass at their own speed, or each would be heard twice.
 * @type {(chords: number[], time: number, speed: number) => number}
 */
export function keepingAttacks(chords, time, speed) {
  const next = bisect(chords, time);
  const [start, end] = [chords[next - 1] ?? time - 1, chords[next] ?? time + 1];
  const room = (0.9 * (end - start)) / Math.max(speed, 1) / (AFTER_ATTACK_SECONDS + BEFORE_ATTACK_SECONDS);
  const [after, before] = [AFTER_ATTACK_SECONDS, BEFORE_ATTACK_SECONDS].map((seconds) => seconds * Math.min(room, 1));
  return interpolate(
    time,
    [start, start + after * speed, end - before * speed, end],
    [start, start + after, end - before, end],
  );
}

/** @type {(media: Media, time: number) => Media["segments"][number] | undefined} */
const segmentAt = ({ segments, offset }, time) => segments.find((segment) => segment.end > time + offset);

/**
 * Where, within `reach` samples of `around`, the sound is most like `wanted`.
 * @type {(samples: Float32Array, wanted: Float32Array, around: number, reach: number, step: number) => number}
 */
function bestMatch(samples, wanted, around, reach, step) {
  let [best, highest] = [around, 0];
  const last = Math.min(around + reach, samples.length - wanted.length);
  for (let first = Math.max(around - reach, 0); first <= last; first += step) {
    let product = 0;
    let energy = 1e-9;
    for (let i = 0; i < wanted.length; i += STRIDE) {
      const sample = samples[first + i];
      product += sample * wanted[i];
      energy += sample * sample;
    }
    const likeness = product / Math.sqrt(energy);
    if (likeness > highest) [best, highest] = [first, likeness];
  }
  return best;
}
