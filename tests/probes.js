// Put into a page under test: an analyser in front of the loudspeaker, and a count of what is drawn.

const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    window.ear = new AnalyserNode(this.context, { fftSize: 4096, smoothingTimeConstant: 0 });
    connect.call(this, window.ear);
  }
  return connect.call(this, target);
};

/** The loudest MIDI pitch, or null in silence. */
window.heard = () => {
  const { ear } = window;
  if (!ear) return null;
  const levels = new Float32Array(ear.frequencyBinCount);
  ear.getFloatFrequencyData(levels);
  const loudest = Math.max(...levels);
  const hertz = (levels.indexOf(loudest) * ear.context.sampleRate) / ear.fftSize;
  return loudest < -70 ? null : Math.round(69 + 12 * Math.log2(hertz / 440));
};

window.fills = 0;
const fillRect = CanvasRenderingContext2D.prototype.fillRect;
CanvasRenderingContext2D.prototype.fillRect = function (...box) {
  window.fills++;
  fillRect.apply(this, box);
};
