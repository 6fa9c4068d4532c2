// The way to the loudspeaker. All the channels always play, and only their volumes change, so a switch is instant.

import { room } from "./piano.js";

/**
 * @typedef {object} Mix
 * @property {"recording" | "transcription" | "both"} sound "both" puts one in each ear
 * @property {"both" | "left" | "right"} hands
 * @property {boolean} metronome
 *
 * @typedef {Record<"recording" | "left" | "right" | "metronome", GainNode>} Channels
 */

/** @type {(context: BaseAudioContext, gain: number) => Channels} */
const newChannels = (context, gain) => ({
  recording: new GainNode(context, { gain }),
  left: new GainNode(context, { gain }),
  right: new GainNode(context, { gain }),
  metronome: new GainNode(context, { gain }),
});
const NAMES = /** @type {const} */ (["recording", "left", "right", "metronome"]);

export class Mixer {
  /** Browsers allow sound only after a click or a key press, so it must not be made before the first. */
  constructor() {
    const context = new AudioContext();
    const limiter = new DynamicsCompressorNode(context, { threshold: -6, knee: 6 });
    limiter.connect(context.destination);
    this.context = context;
    this.recordingSide = new StereoPannerNode(context);
    this.pianoSide = new StereoPannerNode(context);
    this.piano = room(this.pianoSide);
    this.channels = newChannels(context, 0);
    this.channels.recording.connect(this.recordingSide).connect(limiter);
    this.channels.left.connect(this.piano);
    this.channels.right.connect(this.piano);
    this.pianoSide.connect(limiter);
    this.channels.metronome.connect(limiter);
  }

  resume() {
    setAudioSession("playback");
    return this.context.resume();
  }

  /** @param {Mix} mix */
  set({ sound, hands, metronome }) {
    const notes = sound !== "recording";
    const heard = {
      recording: sound !== "transcription",
      left: notes && hands !== "right",
      right: notes && hands !== "left",
      metronome,
    };
    for (const name of NAMES)
      this.channels[name].gain.setTargetAtTime(Number(heard[name]), this.context.currentTime, 0.01);
    this.recordingSide.pan.value = sound === "both" ? -1 : 0;
    this.pianoSide.pan.value = sound === "both" ? 1 : 0;
  }

  /** Inputs for one run of playback, which can fade out while the next begins. */
  inputs() {
    const inputs = newChannels(this.context, 1);
    for (const name of NAMES) inputs[name].connect(this.channels[name]);
    return inputs;
  }
}

/**
 * Without "playback", an iPhone that is on silent plays nothing.
 * @param {"playback" | "play-and-record"} type
 */
export function setAudioSession(type) {
  if ("audioSession" in navigator) Object.assign(/** @type {object} */ (navigator.audioSession), { type });
}
