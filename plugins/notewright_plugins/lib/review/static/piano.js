// A piano without samples: stiff strings whose partials die away in two stages, a hammer's thud, and a room.

/** @import { Note } from "./piece.js" */

const RATE = 24000;
const ZONE_SEMITONES = 3;
const [MOST_PARTIALS, HIGHEST_HERTZ] = [28, 8000];
const STRIKE_POINT = 1 / 8.3;
const DAMPING_SECONDS = 0.05;
const [ROOM_SECONDS, ROOM_GAIN] = [1.1, 0.22];

/** @type {Map<number, AudioBuffer>} */
const strings = new Map();

/** @type {(pitch: number) => number} */
const hertzOf = (pitch) => 440 * 2 ** ((pitch - 69) / 12);

/** @type {(pitch: number) => number} */
const zoneOf = (pitch) => ZONE_SEMITONES * Math.round(Math.min(pitch, 108) / ZONE_SEMITONES);

/**
 * Adds a decaying sine, by a recurrence that is far quicker than `Math.sin`.
 * @type {(samples: Float32Array, hertz: number, gain: number, decaySeconds: number) => void}
 */
function addMode(samples, hertz, gain, decaySeconds) {
  const [angle, loss] = [(2 * Math.PI * hertz) / RATE, Math.exp(-1 / (decaySeconds * RATE))];
  const [lead, lag] = [2 * loss * Math.cos(angle), loss * loss];
  const length = Math.min(samples.length, 7 * decaySeconds * RATE);
  let before = 0;
  let now = gain * Math.sin(angle);
  for (let i = 1; i < length; i++) {
    samples[i] += now;
    const next = lead * now - lag * before;
    before = now;
    now = next;
  }
}

/**
 * A loud stroke. The strings of a key are slightly apart, so that the sound drops fast and then lingers.
 * @param {number} pitch
 */
function stringOf(pitch) {
  const known = strings.get(pitch);
  if (known) return known;
  const hertz = hertzOf(pitch);
  const lingering = Math.min(3.2 * 2 ** ((48 - pitch) / 24), 4);
  const stiffness = 3e-4 * 2 ** (Math.max(pitch - 60, -15) / 8);
  const samples = new Float32Array(Math.round(Math.min(1 + 3 * lingering, 8) * RATE));
  for (let partial = 1; partial <= MOST_PARTIALS; partial++) {
    const own = partial * hertz * Math.sqrt((1 + stiffness * partial ** 2) / (1 + stiffness));
    if (own > HIGHEST_HERTZ) break;
    // The soundboard gives out little of the deepest tones, and the felt takes off the highest.
    const colour = 1 / Math.hypot(1, (110 / own) ** 2) / Math.hypot(1, (own / 2400) ** 2);
    const gain = (colour * Math.abs(Math.sin(Math.PI * partial * STRIKE_POINT))) / partial ** (1.1 + pitch / 130);
    const decay = lingering / (1 + (own - hertz) / 1100);
    addMode(samples, own, 0.7 * gain, decay / 5);
    addMode(samples, own * (1.0004 + 0.0003 * Math.sin(pitch + 5 * partial)), 0.3 * gain, decay);
  }
  for (const knock of [83, 131, 197, 293, 431, 677]) addMode(samples, knock, 0.012, 4 / knock);
  const peak = samples.subarray(0, RATE / 10).reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
  const [attack, fade] = [0.002 * RATE, samples.length / 3];
  for (let i = 0; i < samples.length; i++) samples[i] *= Math.min(i / attack, 1, (samples.length - i) / fade) / peak;
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
  buffer.copyToChannel(samples, 0);
  strings.set(pitch, buffer);
  return buffer;
}

/**
 * Makes the strings one at a time, so that neither now nor in playback does the page stall.
 * @param {[number, number]} pitches
 */
export function prepare([low, high]) {
  if (low > high) return;
  setTimeout(() => {
    stringOf(zoneOf(low));
    prepare([low + ZONE_SEMITONES, high]);
  }, 40);
}

/**
 * The node to play into, which sounds in `output` with a little reverberation.
 * @param {AudioNode} output
 */
export function room(output) {
  const { context } = output;
  const buffer = context.createBuffer(2, Math.round(ROOM_SECONDS * context.sampleRate), context.sampleRate);
  for (const samples of [buffer.getChannelData(0), buffer.getChannelData(1)]) {
    let dull = 0;
    for (let i = 0; i < samples.length; i++) {
      dull += 0.25 * (Math.random() - 0.5 - dull);
      samples[i] = dull * Math.exp((-7 * i) / samples.length);
    }
  }
  const input = new GainNode(context);
  input.connect(output);
  input
    .connect(new ConvolverNode(context, { buffer }))
    .connect(new GainNode(context, { gain: ROOM_GAIN }))
    .connect(output);
  return input;
}

/**
 * Sounds a note at `begin` on the audio clock, from `age` seconds after its stroke, for `length` seconds.
 * @param {AudioNode} output
 * @param {Pick<Note, "pitch" | "velocity" | "cents">} note
 * @param {number} begin
 * @param {number} length
 */
export function strike(output, { pitch, velocity, cents }, begin, length, age = 0) {
  const { context } = output;
  const [zone, touch] = [zoneOf(pitch), velocity / 127];
  const playbackRate = 2 ** ((pitch - zone + cents / 100) / 12);
  const frequency = Math.min(1.6 * hertzOf(pitch) + 250 + 7000 * touch ** 2.5, context.sampleRate / 2);
  const source = new AudioBufferSourceNode(context, { buffer: stringOf(zone), playbackRate });
  const envelope = new GainNode(context, { gain: 0.5 * touch ** 1.7 });
  envelope.gain.setTargetAtTime(0, begin + length, DAMPING_SECONDS);
  source
    .connect(new BiquadFilterNode(context, { frequency, Q: -4 }))
    .connect(envelope)
    .connect(output);
  source.addEventListener("ended", () => envelope.disconnect());
  source.start(begin, age * playbackRate);
  source.stop(begin + length + 6 * DAMPING_SECONDS);
  return source;
}

/**
 * A metronome's click, which is higher on a downbeat.
 * @type {(output: AudioNode, begin: number, downbeat: boolean) => AudioScheduledSourceNode}
 */
export function click(output, begin, downbeat) {
  const source = new OscillatorNode(output.context, { frequency: downbeat ? 1760 : 1175 });
  const envelope = new GainNode(output.context, { gain: downbeat ? 0.4 : 0.25 });
  envelope.gain.setTargetAtTime(0, begin + 0.004, 0.012);
  source.connect(envelope).connect(output);
  source.addEventListener("ended", () => envelope.disconnect());
  source.start(begin);
  source.stop(begin + 0.1);
  return source;
}
