// Which times and pitches the roll shows, and where they lie on it, in CSS pixels.

import { clamp } from "./numbers.js";

export const KEYBOARD_WIDTH = 46;
export const LANE_HEIGHT = matchMedia("(pointer: coarse)").matches ? 28 : 20;
/** Above the notes lie the lanes of bars and beats; below them, that of the pedal. */
export const TOP = 2 * LANE_HEIGHT;

const [SHORTEST_SPAN, FIRST_SPAN, FEWEST_ROWS, PITCHES] = [1, 12, 12, 128];

/** @typedef {"bars" | "beats" | "keyboard" | "notes" | "pedal"} Lane */

export class View {
  start = 0;
  span = FIRST_SPAN;
  duration = FIRST_SPAN;
  /** The pitch at the lower edge. A pitch's row reaches from it to the next. */
  low = 21;
  rows = 88;
  width = 1;
  height = 1;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  get end() {
    return this.start + this.span;
  }

  get row() {
    return this.height / this.rows;
  }

  get bottom() {
    return TOP + this.height;
  }

  /** The seconds in a pixel. */
  get pixel() {
    return this.span / this.width;
  }

  /** @param {HTMLElement} canvas */
  measure(canvas) {
    this.width = Math.max(canvas.clientWidth - KEYBOARD_WIDTH, 1);
    this.height = Math.max(canvas.clientHeight - TOP - LANE_HEIGHT, 1);
    this.onChange();
  }

  /** @param {number} time */
  x(time) {
    return KEYBOARD_WIDTH + (time - this.start) / this.pixel;
  }

  /**
   * The top of its row.
   * @param {number} pitch
   */
  y(pitch) {
    return this.bottom - (pitch + 1 - this.low) * this.row;
  }

  /** @param {number} x */
  timeAt(x) {
    return clamp(this.start + (x - KEYBOARD_WIDTH) * this.pixel, 0, this.duration);
  }

  /** @param {number} y */
  pitchAt(y) {
    return clamp(Math.floor(this.low + (this.bottom - y) / this.row), 0, PITCHES - 1);
  }

  /** @type {(x: number, y: number) => Lane} */
  laneAt(x, y) {
    if (x < KEYBOARD_WIDTH) return "keyboard";
    if (y < TOP) return y < LANE_HEIGHT ? "bars" : "beats";
    return y < this.bottom ? "notes" : "pedal";
  }

  /** @param {number} time */
  shows(time) {
    return time >= this.start && time <= this.end;
  }

  /** @param {number} start */
  show(start, span = this.span) {
    this.span = clamp(span, Math.min(SHORTEST_SPAN, this.duration), this.duration);
    this.start = clamp(start, 0, this.duration - this.span);
    this.onChange();
  }

  showOpening() {
    this.show(0, FIRST_SPAN);
  }

  /** @param {number} low */
  showPitches(low, rows = this.rows) {
    this.rows = clamp(rows, FEWEST_ROWS, PITCHES);
    this.low = clamp(low, 0, PITCHES - this.rows);
    this.onChange();
  }

  /** @param {number} time */
  reveal(time) {
    if (!this.shows(time)) this.show(time - this.span / 3);
  }

  /** @param {number} pitch */
  revealPitch(pitch) {
    this.showPitches(clamp(this.low, pitch + 2 - this.rows, pitch - 1));
  }

  /**
   * @param {number} factor
   * @param {number} around the time that stays where it is on the screen
   */
  zoom(factor, around) {
    const span = clamp(this.span / factor, SHORTEST_SPAN, this.duration);
    this.show(around - ((around - this.start) * span) / this.span, span);
  }

  /**
   * @param {number} factor
   * @param {number} around the pitch that stays where it is
   */
  zoomPitches(factor, around) {
    const rows = clamp(this.rows / factor, FEWEST_ROWS, PITCHES);
    this.showPitches(around - ((around - this.low) * rows) / this.rows, rows);
  }
}
