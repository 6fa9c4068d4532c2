// Draws the piano roll: only what is in view, and only when something has changed.

import { freshContext, readColours } from "./dom.js";
import { pitchName } from "./names.js";
import { bisect } from "./numbers.js";
import { LEFT } from "./piece.js";
import { Spectrogram } from "./spectrogram.js";
import { KEYBOARD_WIDTH, LANE_HEIGHT, TOP } from "./view.js";

/** @import { Note, Piece, Span } from "./piece.js" */
/** @import { View } from "./view.js" */
/** @typedef {[left: number, top: number, width: number, height: number]} Box */

const BLACK_KEYS = [1, 3, 6, 8, 10];
const [IVORY, EBONY] = ["#f4f5f8", "#2a3040"];
const [BAR_NUMBER_GAP, BEAT_GAP] = [40, 14];

export class Roll {
  showNotes = true;
  colours = readColours();
  /** What a gesture in progress adds. @type {(() => void) | null} */
  overlay = null;
  #colour = "";

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   */
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    this.context = freshContext(canvas);
    this.spectrogram = new Spectrogram(view.onChange);
  }

  /**
   * @param {Piece} piece
   * @param {{selected: Note[], press: Span | null, loop: Span | null}} marks
   */
  draw(piece, { selected, press, loop }) {
    const { view, colours } = this;
    this.context = freshContext(this.canvas);
    this.fill(colours.roll, 1, [KEYBOARD_WIDTH, TOP, view.width, view.height]);
    this.#drawBars(piece, loop);
    this.context.save();
    this.context.beginPath();
    this.context.rect(KEYBOARD_WIDTH, TOP, view.width, view.height);
    this.context.clip();
    this.#drawSpectrogram(piece);
    if (this.showNotes) this.#drawNotes(piece);
    for (const note of selected) this.outline(colours.text, this.box(note, 2), 1.5);
    this.context.restore();
    this.#colour = "";
    this.#drawPedal(piece, press);
    this.overlay?.();
    this.#drawKeyboard(piece);
    this.#colour = "";
  }

  /** @type {(colour: string, alpha: number, box: Box) => void} */
  fill(colour, alpha, box) {
    this.#use(colour, alpha);
    this.context.fillRect(...box);
  }

  /** @type {(colour: string, box: Box, lineWidth: number) => void} */
  outline(strokeStyle, box, lineWidth) {
    Object.assign(this.context, { strokeStyle, lineWidth, globalAlpha: 1 }).strokeRect(...box);
  }

  /** @param {Pick<Note, "onset" | "release" | "pitch">} note */
  box({ onset, release, pitch }, margin = 0) {
    const { view } = this;
    const thickness = Math.max(view.row * 0.8, 1.5);
    const [left, top] = [view.x(onset), view.y(pitch) + (view.row - thickness) / 2];
    const length = Math.max(view.x(release) - left - 1, 2);
    return /** @type {Box} */ ([left - margin, top - margin, length + 2 * margin, thickness + 2 * margin]);
  }

  /** @param {Span} press */
  pedalBox([down, up], margin = 0) {
    const [left, top] = [this.view.x(down), this.view.bottom + LANE_HEIGHT / 2 - 4];
    return /** @type {Box} */ ([left - margin, top - margin, this.view.x(up) - left + 2 * margin, 8 + 2 * margin]);
  }

  /** @type {(colour: string, alpha: number) => void} */
  #use(colour, alpha) {
    // Parsing a colour costs more than filling a note.
    if (colour !== this.#colour) this.context.fillStyle = colour;
    this.#colour = colour;
    this.context.globalAlpha = alpha;
  }

  /** @type {(text: string, x: number, y: number, colour?: string) => void} */
  #write(text, x, y, colour = this.colours.muted) {
    this.#use(colour, 1);
    this.context.fillText(text, x, y);
  }

  /** @param {Piece} piece */
  #drawSpectrogram({ data: { media } }) {
    if (!media) return;
    const { view } = this;
    const [top, bottom] = [view.y(media.pitches[1]), view.y(media.pitches[0] - 1)];
    this.context.globalAlpha = 1;
    for (const tile of media.tiles) {
      const [left, right] = [tile.start, tile.end].map((time) => Math.round(view.x(time - media.offset)));
      const picture = right > 0 && left < KEYBOARD_WIDTH + view.width && this.spectrogram.picture(tile);
      if (picture) this.context.drawImage(picture, left, top, right - left, bottom - top);
    }
  }

  /**
   * The number of the bar at the left edge stays in sight. Stated lines are in the accent's colour.
   * @param {Piece} piece
   * @param {Span | null} loop
   */
  #drawBars(piece, loop) {
    const { view, colours } = this;
    if (loop) {
      const [left, width] = [view.x(loop[0]), (loop[1] - loop[0]) / view.pixel];
      this.fill(colours.accent, 0.3, [left, 0, width, LANE_HEIGHT]);
      this.fill(colours.accent, 0.07, [left, LANE_HEIGHT, width, view.bottom - LANE_HEIGHT]);
    }
    const bars = piece.barsWithin(view.start, view.end);
    const usual = piece.duration / piece.bars.length / view.pixel;
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(BAR_NUMBER_GAP / usual)));
    /** @type {(times: number[], time: number) => boolean} */
    const has = (times, time) => times[bisect(times, time - 1e-3)] < time + 1e-3;
    let written = -Infinity;
    for (const bar of bars) {
      const x = Math.round(view.x(bar.start));
      const stated = has(piece.data.statedDownbeats, bar.start);
      if ((bar.number - 1) % step !== 0 && bar !== bars[0]) continue;
      this.fill(stated ? colours.accent : colours.text, stated ? 0.9 : 0.3, [x, 3, 1, view.bottom - 3]);
      const [left, room] = [Math.max(x, KEYBOARD_WIDTH) + 5, view.x(bar.end) - Math.max(x, KEYBOARD_WIDTH)];
      if (left > written && (bar.number || room > 50) && (room > 22 || step > 1 || x >= KEYBOARD_WIDTH)) {
        const changed = bar.signature !== piece.barAt(bar.start - 0.2)?.signature || bar === piece.bars[0];
        this.#write(String(bar.number || "Pickup"), left, LANE_HEIGHT / 2 + 1, colours.text);
        if (changed && room > 80) this.#write(bar.signature, left + (bar.number ? 26 : 44), LANE_HEIGHT / 2 + 1);
        written = left + 20;
      }
      if ((bar.end - bar.start) / bar.beats.length / view.pixel < BEAT_GAP) continue;
      for (const [index, beat] of bar.beats.entries()) {
        const at = Math.round(view.x(beat));
        const colour = has(piece.data.statedBeats, beat) ? colours.accent : colours.muted;
        if (index) this.fill(colours.text, 0.08, [at, TOP, 1, view.height]);
        this.fill(colour, 0.9, [at - 1, LANE_HEIGHT + 4, 3, LANE_HEIGHT - 6]);
        this.#write(String(bar.firstBeat + index), at + 5, 1.5 * LANE_HEIGHT + 1);
      }
    }
  }

  /**
   * A bar while the key is down, stronger the louder; then a thin tail while the pedal holds the note.
   * @param {Piece} piece
   */
  #drawNotes(piece) {
    const { view, colours } = this;
    const shown = piece.sounding(view.start, view.end);
    for (const [hand, colour] of [colours.right, colours.left].entries()) {
      for (const note of shown) {
        if (note.hand !== hand || piece.isDoubtful(note)) continue;
        const tail = (note.end - note.release) / view.pixel;
        const middle = view.y(note.pitch) + view.row / 2;
        if (tail > 3) this.fill(colour, 0.55, [view.x(note.release) - 1, middle - 0.5, tail, 1]);
        this.fill(colour, Math.min(1, 0.6 + note.velocity / 200), this.box(note));
      }
    }
    for (const note of shown.filter((one) => piece.isDoubtful(one))) {
      this.fill(colours.doubtful, 1, this.box(note));
      if (view.span < 120) this.outline(colours.doubtful, this.box(note, 2.5), 1);
    }
  }

  /**
   * @param {Piece} piece
   * @param {Span | null} selected
   */
  #drawPedal(piece, selected) {
    for (const press of piece.data.pedal) {
      if (press[1] >= this.view.start && press[0] < this.view.end)
        this.fill(this.colours.pedal, 0.9, this.pedalBox(press));
    }
    if (selected) this.outline(this.colours.text, this.pedalBox(selected, 2), 1.5);
  }

  /** @param {Piece} piece */
  #drawKeyboard(piece) {
    const { view, colours } = this;
    const [lowest, highest] = [view.pitchAt(view.bottom), view.pitchAt(TOP)];
    this.fill(IVORY, 1, [0, TOP, KEYBOARD_WIDTH, view.height]);
    for (let pitch = lowest; pitch <= highest; pitch++) {
      const [top, bottom] = [view.y(pitch), view.y(pitch - 1)];
      if (BLACK_KEYS.includes(pitch % 12)) this.fill(EBONY, 1, [0, top, 0.48 * KEYBOARD_WIDTH, view.row]);
      if (pitch % 12 === 0 || pitch % 12 === 5) this.fill(EBONY, 0.3, [0, bottom, KEYBOARD_WIDTH, 1]);
      if (pitch % 12 === 0 && bottom <= view.bottom) {
        this.fill(colours.text, 0.1, [KEYBOARD_WIDTH, bottom, view.width, 1]);
        this.#write(pitchName(pitch), KEYBOARD_WIDTH / 2 + 2, bottom - 6, EBONY);
      }
    }
    for (const top of [0, view.bottom]) this.context.clearRect(0, top, KEYBOARD_WIDTH, TOP);
    this.fill(colours.line, 1, [KEYBOARD_WIDTH - 1, TOP, 1, view.height]);
    if (piece.bars.length) this.#write("Bar", 8, LANE_HEIGHT / 2 + 1);
    if (piece.bars.length) this.#write("Beat", 8, 1.5 * LANE_HEIGHT + 1);
    this.#write("Pedal", 8, view.bottom + LANE_HEIGHT / 2);
  }
}

/**
 * The whole piece in miniature, with the doubtful notes on top.
 * @param {HTMLCanvasElement} canvas
 * @param {Piece} piece
 * @param {import("./dom.js").Colours} colours
 */
export function drawOverview(canvas, piece, colours) {
  const context = freshContext(canvas);
  const [low, high] = piece.data.range;
  const [across, down] = [canvas.clientWidth / piece.duration, canvas.clientHeight / (high - low + 1)];
  const left = piece.notes.filter((note) => note.hand === LEFT);
  const right = piece.notes.filter((note) => note.hand !== LEFT);
  for (const [index, notes] of [left, right, piece.doubtful].entries()) {
    const size = notes === piece.doubtful ? 2 : 1;
    Object.assign(context, { fillStyle: [colours.left, colours.right, colours.doubtful][index], globalAlpha: 0.8 });
    for (const { onset, release, pitch } of notes) {
      context.fillRect(onset * across, (high - pitch) * down, Math.max((release - onset) * across, size), size);
    }
  }
}
