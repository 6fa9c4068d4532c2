// Playback. The recording and the synthesised notes run together on one clock, and only their volumes
// change, so a switch is instant and exact. The recording is decoded a segment at a time, just before it is due.

const NOTES_AHEAD_SECONDS = 0.4;
const SEGMENTS_AHEAD_SECONDS = 3;
const START_DELAY_SECONDS = 0.05;
const DAMPING_SECONDS = 0.04;
const PARTIALS = [0, 1, 0.55, 0.32, 0.22, 0.14, 0.1, 0.05, 0.04, 0.03, 0.02];

class Player {
  sound = "transcription";
  /** The run of playback in progress, or null. Its `origin` is the audio clock's time of the piece's zero. */
  take = null;
  startedFrom = 0;

  constructor(piece, notes, onChange) {
    Object.assign(this, { piece, notes, onChange });
  }

  get playing() {
    return this.take !== null;
  }

  /** Seconds into the piece of what is being heard now. */
  get position() {
    if (this.take?.origin === undefined) return this.startedFrom;
    const heard = this.audio.currentTime - (this.audio.outputLatency ?? 0) - this.take.origin;
    return clamp(heard, this.startedFrom, this.piece.duration);
  }

  /** Browsers allow sound only after a click or a key press, so this waits for the first. */
  connect() {
    const audio = (this.audio = new AudioContext());
    const limiter = new DynamicsCompressorNode(audio, { threshold: -6, knee: 6 });
    limiter.connect(audio.destination);
    this.wave = new PeriodicWave(audio, { imag: PARTIALS });
    this.channels = {};
    for (const name of ["recording", "transcription"]) {
      const [volume, panner] = [new GainNode(audio, { gain: 0 }), new StereoPannerNode(audio)];
      volume.connect(panner).connect(limiter);
      this.channels[name] = { volume, panner };
    }
    this.listenTo(this.sound);
  }

  /** "recording", "transcription" or "both", which puts one in each ear. */
  listenTo(sound) {
    this.sound = sound;
    for (const [name, { volume, panner }] of Object.entries(this.channels ?? {})) {
      volume.gain.setTargetAtTime(sound === name || sound === "both" ? 1 : 0, this.audio.currentTime, 0.01);
      panner.pan.value = sound !== "both" ? 0 : name === "recording" ? -1 : 1;
    }
  }

  async play() {
    if (!this.audio) this.connect();
    if (this.startedFrom >= this.piece.duration) this.startedFrom = 0;
    const from = this.startedFrom;
    const take = (this.take = { sources: new Set(), struckUntil: from });
    this.onChange();
    take.nextSegment = this.piece.segments.findIndex((segment) => segment.end > from);
    await Promise.all([this.audio.resume(), take.nextSegment >= 0 && this.decode(take.nextSegment)]);
    if (take !== this.take) return;
    // On a whole sample, so that the segments meet without a click.
    const rate = this.audio.sampleRate;
    take.origin = Math.round((this.audio.currentTime + START_DELAY_SECONDS - from) * rate) / rate;
    for (const note of this.notes.sounding(from, from)) this.strike(note, from - note.onset);
    take.timer = setInterval(() => this.schedule(), 50);
    this.schedule();
  }

  pause() {
    this.startedFrom = this.position;
    clearInterval(this.take?.timer);
    this.take?.sources.forEach((source) => source.stop());
    this.take = null;
    this.onChange();
  }

  seek(time) {
    const wasPlaying = this.playing;
    this.pause();
    this.startedFrom = clamp(time, 0, this.piece.duration);
    if (wasPlaying && time < this.piece.duration) this.play();
  }

  schedule() {
    if (this.position >= this.piece.duration) return this.pause();
    const { take } = this;
    const now = this.audio.currentTime - take.origin;
    const until = now + NOTES_AHEAD_SECONDS;
    for (const note of this.notes.struck(take.struckUntil, until)) this.strike(note, Math.max(now - note.onset, 0));
    take.struckUntil = until;
    if (this.piece.segments[take.nextSegment]?.start < now + SEGMENTS_AHEAD_SECONDS) {
      this.playSegment(take.nextSegment++);
    }
  }

  /** Only the latest segment is kept, so memory does not grow with the piece. */
  decode(index) {
    if (this.decoded?.index !== index) {
      const bytes = Uint8Array.from(atob(this.piece.segments[index].mp3), (one) => one.charCodeAt(0));
      this.decoded = { index, buffer: this.audio.decodeAudioData(bytes.buffer) };
    }
    return this.decoded.buffer;
  }

  async playSegment(index) {
    const { take } = this;
    const { start, end, lead, gain } = this.piece.segments[index];
    const buffer = await this.decode(index);
    const from = Math.max(start, this.startedFrom, this.audio.currentTime - take.origin);
    if (take !== this.take || from >= end) return;
    const source = new AudioBufferSourceNode(this.audio, { buffer });
    const output = source.connect(new GainNode(this.audio, { gain }));
    source.start(take.origin + from, lead + from - start, end - from);
    this.route(source, output, "recording");
  }

  /** Sounds a note from `age` seconds after its onset. Low notes ring longer, and loud ones are brighter. */
  strike(note, age) {
    const { audio } = this;
    const decay = 1.6 * 2 ** ((48 - note.pitch) / 22);
    const length = Math.min(Math.max(note.end - note.onset, 0.03), 6 * decay) - age;
    if (length <= 0) return;
    const begin = this.take.origin + note.onset + age;
    const frequency = 440 * 2 ** ((note.pitch - 69 + note.cents / 100) / 12);
    const touch = note.velocity / 127;
    const cutoff = (hertz) => Math.min(hertz, audio.sampleRate / 2);

    const source = new OscillatorNode(audio, { frequency, periodicWave: this.wave });
    const tone = new BiquadFilterNode(audio, { frequency: cutoff(2 * frequency + 4000 * touch ** 2), Q: -3 });
    const envelope = new GainNode(audio, { gain: 0 });
    tone.frequency.automationRate = "k-rate";
    tone.frequency.setTargetAtTime(cutoff(1.5 * frequency + 200), begin, decay / 2);
    envelope.gain.setTargetAtTime(0.18 * touch ** 1.7 * Math.exp(-age / decay), begin, 0.002);
    envelope.gain.setTargetAtTime(0, begin + Math.min(0.01, length), decay);
    envelope.gain.setTargetAtTime(0, begin + length, DAMPING_SECONDS);
    source.start(begin);
    source.stop(begin + length + 6 * DAMPING_SECONDS);
    this.route(source, source.connect(tone).connect(envelope), "transcription");
  }

  route(source, output, channel) {
    const { sources } = this.take;
    output.connect(this.channels[channel].volume);
    sources.add(source);
    source.onended = () => {
      sources.delete(source);
      output.disconnect();
    };
  }
}
