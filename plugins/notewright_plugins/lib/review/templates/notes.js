// The notes, and how to find those of a stretch of time without looking at the others.

const PITCH_NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const pitchName = (pitch) => PITCH_NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  const rest = (rounded % 60).toFixed(digits);
  return `${Math.floor(rounded / 60)}:${rounded % 60 < 10 ? "0" : ""}${rest}`;
}

/** The index of the first of some rising values that is `value` or more. */
function bisect(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Notes {
  /** From a project's JSON, whose notes are in order of onset. A note sounds until its `end`. */
  constructor({ notes, doubtfulIds, tuning = [], tuning_cents: usualCents = 0 }) {
    const doubtful = new Set(doubtfulIds);
    const retunings = tuning.slice(1).map((step) => step.time);
    this.all = notes.map((note) => ({
      ...note,
      end: Math.max(note.sound_end, note.release),
      left: note.hand === "left",
      doubtful: doubtful.has(note.id),
      cents: tuning[bisect(retunings, note.onset)]?.cents ?? usualCents,
    }));
    this.onsets = notes.map((note) => note.onset);
    this.doubtful = this.all.filter((note) => note.doubtful);
    let latest = -Infinity;
    this.latestEnds = this.all.map((note) => (latest = Math.max(latest, note.end)));
  }

  struck(from, to) {
    return this.all.slice(bisect(this.onsets, from), bisect(this.onsets, to));
  }

  sounding(from, to) {
    const candidates = this.all.slice(bisect(this.latestEnds, from), bisect(this.onsets, to));
    return candidates.filter((note) => note.end >= from);
  }
}
