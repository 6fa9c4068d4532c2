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
  /** `columns` has an array for each field, in order of onset. A note sounds until its `end`. */
  constructor(columns) {
    const fields = Object.entries(columns);
    this.onsets = columns.onset;
    this.all = this.onsets.map((_, i) => Object.fromEntries(fields.map(([name, values]) => [name, values[i]])));
    this.doubtful = this.all.filter((note) => note.doubtful);
    let latest = -Infinity;
    this.latestEnds = columns.end.map((end) => (latest = Math.max(latest, end)));
  }

  struck(from, to) {
    return this.all.slice(bisect(this.onsets, from), bisect(this.onsets, to));
  }

  sounding(from, to) {
    const candidates = this.all.slice(bisect(this.latestEnds, from), bisect(this.onsets, to));
    return candidates.filter((note) => note.end >= from);
  }
}
