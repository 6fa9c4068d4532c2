// The times to which notes snap: the sixteenths of the beats that were found, and other notes.

import { least } from "../../lib/review/static/numbers.js";

/** @import { Piece } from "../../lib/review/static/piece.js" */

const UNCOUNTED_STEP_SECONDS = 0.125;
const [CHORD_PIXELS, TRIPLET_PIXELS] = [7, 3];

/**
 * The divisions of the beats around a time, rising.
 * @param {Piece} piece
 * @param {number} time
 * @param {number} [parts] of a beat
 */
function divisions(piece, time, parts) {
  const index = piece.barIndex(time);
  const times = piece.bars.slice(Math.max(index - 1, 0), index + 2).flatMap((bar) => {
    const count = parts ?? (bar.compound ? 6 : 4);
    return bar.beats.flatMap((beat, number) => {
      const length = (bar.beats[number + 1] ?? bar.end) - beat;
      return Array.from({ length: count }, (_, part) => beat + (part * length) / count);
    });
  });
  const [first, last] = [times[0] ?? 0, piece.bars[Math.min(index + 1, piece.bars.length - 1)]?.end ?? 0];
  const beyond = [-2, -1, 0, 1, 2].map((step) => time + step * UNCOUNTED_STEP_SECONDS);
  return [...beyond.filter((one) => one >= 0 && one < first), ...times, last, ...beyond.filter((one) => one > last)];
}

/**
 * The next division after `time` or, with a `step` of -1, the one before. One very near it does not count.
 * @type {(piece: Piece, time: number, step: number) => number}
 */
export function stepFrom(piece, time, step) {
  const times = divisions(piece, time);
  const nearest = times.indexOf(least(times, (one) => Math.abs(one - time)) ?? 0);
  return times[nearest + step] ?? Math.max(time + step * UNCOUNTED_STEP_SECONDS, 0);
}

/**
 * The onset of a note that is not `moving`, if one is within a few pixels.
 * @type {(piece: Piece, time: number, pixel: number, moving?: Set<number>) => number | undefined}
 */
export function chordNear(piece, time, pixel, moving) {
  const reach = Math.min(CHORD_PIXELS * pixel, 0.1);
  const others = piece.struck(time - reach, time + reach).filter((note) => !moving?.has(note.id));
  return least(others, (note) => Math.abs(note.onset - time))?.onset;
}

/**
 * To another note, or else to a division. A triplet's must be aimed at closely.
 * @type {(piece: Piece, time: number, pixel: number, moving?: Set<number>) => number}
 */
export function snap(piece, time, pixel, moving) {
  /** @param {number} other */
  const distance = (other) => Math.abs(other - time);
  const plain = least(divisions(piece, time), distance) ?? time;
  const triplet = least(divisions(piece, time, 3), distance, Math.min(TRIPLET_PIXELS * pixel, distance(plain) / 2));
  return chordNear(piece, time, pixel, moving) ?? triplet ?? plain;
}
