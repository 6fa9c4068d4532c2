// Playback. The recording, the piano and the metronome are scheduled a little ahead, on one clock.

import { Mixer } from "./mixer.js";
import { bisect, clamp } from "./numbers.js";
import { click, strike } from "./piano.js";
import { EARLY_SECONDS, LEFT } from "./piece.js";
import { keepingAttacks, Recording } from "./recording.js";

/** @import { Channels, Mix } from "./mixer.js" */
/** @import { Note, Piece, Span } from "./piece.js" */

/**
 * @typedef {object} Run One spell of playback. Its seconds `played` are the piece's, with loops unrolled.
 * @property {number} origin when it began, on the audio clock
 * @property {number} played how much has been scheduled
 * @property {number} time where in the piece that ends
 * @property {number} grains how many of the recording's have been scheduled
 * @property {Channels} inputs
 * @property {Set<AudioScheduledSourceNode>} sources
 * @property {number} timer
 */

const [AHEAD_SECONDS, SEGMENTS_AHEAD_SECONDS, START_DELAY_SECONDS] = [0.35, 4, 0.1];
const [AUDITION_SECONDS, MOST_AUDITIONED] = [0.45, 10];

export class Player {
  playing = false;
  speed = 1;
  /** From one bar line to another. @type {Span | null} */
  loop = null;
  /** @type {Mix} */
  mix = { sound: "transcription", hands: "both", metronome: false };
  #from = 0;
  #starts = 0;
  /** @type {Run | null} */
  #run = null;
  /** @type {{mixer: Mixer, recording: Recording} | undefined} */
  #connected;
  /** @type {GainNode | undefined} */
  #auditioned;

  /**
   * @param {() => Piece} piece
   * @param {() => void} onChange
   */
  constructor(piece, onChange) {
    this.piece = piece;
    this.onChange = onChange;
  }

  /** Seconds into the piece of what is being heard now. */
  get position() {
    if (!this.#run) return this.#from;
    const { currentTime, outputLatency = 0 } = this.#audio.mixer.context;
    const played = Math.max(currentTime - outputLatency - this.#run.origin, 0) * this.speed;
    return Math.min(this.#timeAfter(played), this.piece().duration);
  }

  /** @param {Partial<Mix>} changes */
  setMix(changes) {
    Object.assign(this.mix, changes);
    this.#connected?.mixer.set(this.mix);
    this.onChange();
  }

  /** @param {{speed?: number, loop?: Span | null}} changes */
  change(changes) {
    const [time, wasPlaying] = [this.position, this.playing];
    this.pause();
    Object.assign(this, changes);
    this.#from = time;
    if (wasPlaying) this.play();
  }

  async play() {
    if (this.playing) return;
    const { mixer, recording } = this.#audio;
    const [first, last] = this.#bounds;
    if (this.#from >= last) this.#from = first;
    const [from, start, { media }] = [this.#from, ++this.#starts, this.piece().data];
    this.playing = true;
    this.onChange();
    await Promise.all([mixer.resume(), media && recording.load(media, from)]);
    if (start !== this.#starts) return;
    // On a whole sample, so that the grains add up to the recording exactly.
    const { currentTime, sampleRate } = mixer.context;
    const origin = Math.round((currentTime + START_DELAY_SECONDS) * sampleRate) / sampleRate;
    const timer = setInterval(() => this.#run && this.#schedule(this.#run), 40);
    const run = { origin, played: 0, time: from, grains: 0, inputs: mixer.inputs(), sources: new Set(), timer };
    this.#run = run;
    for (const note of this.piece().sounding(from, from)) this.#strike(run, note, origin, from - note.onset);
    this.#schedule(run);
  }

  pause() {
    const run = this.#run;
    this.#from = this.position;
    this.#run = null;
    this.#starts++;
    this.playing = false;
    if (run) {
      const { currentTime } = this.#audio.mixer.context;
      clearInterval(run.timer);
      for (const input of Object.values(run.inputs)) input.gain.setTargetAtTime(0, currentTime, 0.008);
      for (const source of run.sources) source.stop(currentTime + 0.05);
      setTimeout(() => Object.values(run.inputs).map((input) => input.disconnect()), 200);
    }
    this.onChange();
  }

  /** @param {number} time */
  seek(time) {
    const wasPlaying = this.playing;
    this.pause();
    this.#from = clamp(time, 0, this.piece().duration);
    if (wasPlaying && time < this.piece().duration) this.play();
  }

  /**
   * Sounds the first chord of some notes at once and in place of the last, whatever is being listened to.
   * @param {Pick<Note, "onset" | "pitch" | "velocity" | "cents">[]} notes
   */
  audition(notes) {
    const { mixer } = this.#audio;
    mixer.resume();
    const { context } = mixer;
    this.#auditioned?.gain.setTargetAtTime(0, context.currentTime, 0.01);
    const output = new GainNode(context);
    this.#auditioned = output;
    output.connect(mixer.piano);
    setTimeout(() => output.disconnect(), 4000 * AUDITION_SECONDS);
    const chord = notes.slice(0, MOST_AUDITIONED).filter((note) => note.onset < notes[0].onset + EARLY_SECONDS);
    for (const note of chord) strike(output, note, context.currentTime, AUDITION_SECONDS);
  }

  get #audio() {
    if (!this.#connected) {
      const mixer = new Mixer();
      this.#connected = { mixer, recording: new Recording(mixer.context) };
      mixer.set(this.mix);
    }
    return this.#connected;
  }

  /** The times between which it plays. A loop is moved a little earlier, so that it cuts no chord. */
  get #bounds() {
    const { duration } = this.piece();
    return this.loop?.map((time) => clamp(time - EARLY_SECONDS, 0, duration)) ?? [0, duration];
  }

  /** @param {number} played */
  #timeAfter(played) {
    const [[first, last], time] = [this.#bounds, this.#from + played];
    return this.loop && time >= last && last > first ? first + ((time - last) % (last - first)) : time;
  }

  /** @param {Run} run */
  #schedule(run) {
    const [first, last] = this.#bounds;
    if (last <= first || (!this.loop && this.position >= last)) return this.pause();
    const now = this.#audio.mixer.context.currentTime - run.origin;
    const due = (now + AHEAD_SECONDS) * this.speed;
    while (run.played < due) {
      const wraps = this.loop && due - run.played >= last - run.time;
      const until = wraps ? last : run.time + due - run.played;
      this.#scheduleNotes(run, until, now);
      run.played = wraps ? run.played + last - run.time : due;
      run.time = wraps ? first : until;
    }
    this.#scheduleRecording(run, now);
  }

  /** @type {(run: Run, until: number, now: number) => void} */
  #scheduleNotes(run, until, now) {
    const piece = this.piece();
    /** @type {(time: number) => number} */
    const when = (time) => run.origin + Math.max((run.played + time - run.time) / this.speed, now);
    for (const note of piece.struck(run.time, until)) this.#strike(run, note, when(note.onset), 0);
    for (const beat of piece.beats.slice(bisect(piece.beats, run.time), bisect(piece.beats, until))) {
      const bar = piece.barAt(beat);
      keep(run, click(run.inputs.metronome, when(beat), bar?.start === beat && bar.firstBeat === 1));
    }
  }

  /** @type {(run: Run, now: number) => void} */
  #scheduleRecording(run, now) {
    const { media } = this.piece().data;
    if (!media) return;
    const { recording } = this.#audio;
    const hop = recording.hop / recording.context.sampleRate;
    for (const time of [this.#timeAfter(run.played + SEGMENTS_AHEAD_SECONDS), run.time]) recording.load(media, time);
    if (this.loop) recording.load(media, this.#bounds[0]);
    for (; run.grains * hop < now + AHEAD_SECONDS; run.grains++) {
      const [begin, time] = [(run.grains - 1) * hop, this.#timeAfter(run.grains * hop * this.speed)];
      const buffer =
        begin > now &&
        time < this.piece().duration &&
        recording.grain(media, keepingAttacks(this.piece().chords, time, this.speed), this.speed !== 1);
      if (!buffer) continue;
      const source = new AudioBufferSourceNode(recording.context, { buffer });
      source.connect(run.inputs.recording);
      source.start(run.origin + begin);
      keep(run, source);
    }
  }

  /** @type {(run: Run, note: Note, begin: number, age: number) => void} */
  #strike(run, note, begin, age) {
    const length = Math.max(Math.min(note.end, this.#bounds[1]) - note.onset, 0.03) - age;
    const output = note.hand === LEFT ? run.inputs.left : run.inputs.right;
    if (length > 0) keep(run, strike(output, note, begin, length / this.speed, age));
  }
}

/** @type {(run: Run, source: AudioScheduledSourceNode) => void} */
function keep({ sources }, source) {
  sources.add(source);
  source.addEventListener("ended", () => sources.delete(source));
}
