// The music, as `piece.py` gives it, and how to find what lies in a stretch of time. Times are in seconds.

import { bisect } from "./numbers.js";

/**
 * @typedef {object} Note
 * @property {number} id
 * @property {number} onset
 * @property {number} release
 * @property {number} end when it stops sounding, which the pedal may delay
 * @property {number} pitch
 * @property {number} velocity
 * @property {number} confidence 1 where it was not measured, or the user has settled it
 * @property {number} hand
 * @property {number | null} spelling where it is stated
 * @property {number} cents
 *
 * @typedef {object} Bar
 * @property {number} number
 * @property {number} start
 * @property {number} end
 * @property {number[]} beats
 * @property {number} firstBeat
 * @property {string} signature
 * @property {boolean} compound
 * @property {number} fifths
 * @property {boolean} minor
 *
 * @typedef {[number, number]} Span
 * @typedef {{start: number, end: number, url: string}} Tile
 *
 * @typedef {object} Media Its times are the recording's, in which the piece's zero lies at `offset`.
 * @property {number} offset
 * @property {number} margin how much of its neighbours a segment has on each side
 * @property {Span} pitches
 * @property {Tile[]} tiles
 * @property {(Tile & {gain: number})[]} segments
 *
 * @typedef {object} PieceData
 * @property {string} title
 * @property {string} composer
 * @property {number} start how much has been cut from its beginning
 * @property {number} duration
 * @property {Span} range the pitches to show
 * @property {number} doubtfulBelow
 * @property {{[Name in keyof Note]: Note[Name][]}} notes
 * @property {Span[]} pedal
 * @property {number[]} beats
 * @property {number[]} statedBeats
 * @property {number[]} statedDownbeats
 * @property {Bar[]} bars
 * @property {boolean | null} swing
 * @property {number | null} sensitivity
 * @property {Media | null} media
 */

export const [RIGHT, LEFT] = [0, 1];
/** A chord is spread, so its first note may come this long before its beat. */
export const EARLY_SECONDS = 0.05;
const TOGETHER_SECONDS = 0.035;

/** @type {(one: Note, other: Note) => number} */
export const byTime = (one, other) => one.onset - other.onset || one.pitch - other.pitch;

/** @param {PieceData["notes"]} columns */
function rowsOf({ id, onset, release, end, pitch, velocity, confidence, hand, spelling, cents }) {
  return id.map((_, i) => ({
    id: id[i],
    onset: onset[i],
    release: release[i],
    end: Math.max(end[i], release[i]),
    pitch: pitch[i],
    velocity: velocity[i],
    confidence: confidence[i],
    hand: hand[i],
    spelling: spelling[i],
    cents: cents[i],
  }));
}

export class Piece {
  /**
   * @param {PieceData} data
   * @param {Note[]} notes in place of those of `data`
   */
  constructor(data, notes = rowsOf(data.notes)) {
    this.data = data;
    this.duration = data.duration;
    this.bars = data.bars;
    this.notes = notes.toSorted(byTime);
    this.byId = new Map(notes.map((note) => [note.id, note]));
    this.doubtful = this.notes.filter((note) => this.isDoubtful(note));
    this.onsets = this.notes.map((note) => note.onset);
    /** When each begins. */
    this.chords = this.onsets.filter((onset, index) => !(onset - this.onsets[index - 1] <= TOGETHER_SECONDS));
    this.barStarts = data.bars.map((bar) => bar.start);
    this.beats = data.bars.flatMap((bar) => bar.beats);
    let latest = -Infinity;
    this.latestEnds = this.notes.map((note) => {
      latest = Math.max(latest, note.end);
      return latest;
    });
  }

  /** @param {Note} note */
  isDoubtful(note) {
    return note.confidence < this.data.doubtfulBelow;
  }

  /** @type {(from: number, to: number) => Note[]} */
  struck(from, to) {
    return this.notes.slice(bisect(this.onsets, from), bisect(this.onsets, to));
  }

  /** @type {(from: number, to: number) => Note[]} */
  sounding(from, to) {
    const candidates = this.notes.slice(bisect(this.latestEnds, from), bisect(this.onsets, to));
    return candidates.filter((note) => note.end >= from);
  }

  /**
   * The first or the last, for a time beyond them.
   * @param {number} time
   */
  barIndex(time) {
    return Math.max(bisect(this.barStarts, time + EARLY_SECONDS) - 1, 0);
  }

  /** @type {(time: number) => Bar | undefined} */
  barAt(time) {
    return this.bars[this.barIndex(time)];
  }

  /** @type {(from: number, to: number) => Bar[]} */
  barsWithin(from, to) {
    return this.bars.slice(this.barIndex(from), this.barIndex(to) + 1);
  }

  /**
   * Such as "Bar 12 · beat 3".
   * @param {number} time
   */
  place(time) {
    const bar = this.barAt(time);
    if (!bar) return "";
    const beat = bar.firstBeat + Math.max(bisect(bar.beats, time + EARLY_SECONDS) - 1, 0);
    return `${bar.number ? `Bar ${bar.number}` : "Pickup"} · beat ${beat}`;
  }
}
