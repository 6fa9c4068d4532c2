// The lines of the score on the screen: which bars each takes, and where its notes were drawn.

import { create, find } from "../../lib/review/static/dom.js";
import { bisect, interpolate } from "../../lib/review/static/numbers.js";
import { EARLY_SECONDS } from "../../lib/review/static/piece.js";

/** @import { Piece, Span } from "../../lib/review/static/piece.js" */
/** @typedef {{svg: string, bars: Span[]}} Drawing */

// In pixels.
const [CLEF_WIDTH, ACCIDENTAL_WIDTH, BAR_WIDTH, CHORD_WIDTH, NARROWEST_BAR] = [62, 8, 26, 19, 120];
const USUAL_HEIGHT = 170;

/**
 * Shares out the bars by the number of their chords. A line's `width` is more than asked if one bar needs it.
 * @param {Piece} piece
 * @param {number} width
 */
export function breakLines(piece, width) {
  /** @type {{start: number, end: number, needed: number}[]} */
  const lines = [];
  for (const bar of piece.bars) {
    const chords = bisect(piece.chords, bar.end - EARLY_SECONDS) - bisect(piece.chords, bar.start - EARLY_SECONDS);
    const needed = Math.max(BAR_WIDTH + CHORD_WIDTH * chords, NARROWEST_BAR);
    const line = lines.at(-1);
    if (line && line.needed + needed <= width) Object.assign(line, { end: bar.end, needed: line.needed + needed });
    else
      lines.push({
        start: bar.start,
        end: bar.end,
        needed: CLEF_WIDTH + ACCIDENTAL_WIDTH * Math.abs(bar.fifths) + needed,
      });
  }
  return lines.map(({ start, end, needed }) => ({ start, end, width: Math.max(width, 0.85 * needed) }));
}

export class Line {
  start = 0;
  end = 0;
  width = 0;
  /** Which state of the piece and of the page it shows. */
  drawn = "";
  draft = false;
  element = create("div", { className: "line" });
  /** A tied note has several. @type {{id: number, element: Element}[]} */
  heads = [];
  /** @type {Span[]} */
  #bars = [];
  /** @type {{times: number[], xs: number[], top: number, height: number} | null} */
  #places = null;

  constructor() {
    this.element.style.height = `${USUAL_HEIGHT}px`;
  }

  /** @param {Drawing | null} drawing null clears it, and keeps its height */
  show(drawing) {
    const svg = drawing && new DOMParser().parseFromString(drawing.svg, "image/svg+xml").documentElement;
    this.element.replaceChildren(...(svg ? [svg] : []));
    this.#bars = drawing?.bars ?? [];
    this.#places = null;
    this.heads = [...this.element.querySelectorAll(".note")].map((element) => ({
      id: Number.parseInt(element.id.slice(1), 10),
      element,
    }));
    if (svg instanceof SVGSVGElement) {
      const { width, height } = svg.viewBox.baseVal;
      Object.assign(this.element.style, { height: "", aspectRatio: `${width} / ${height}` });
    }
  }

  forgetPlaces() {
    this.#places = null;
  }

  /**
   * Where the cursor stands, in pixels from the line's corner; null if nothing is drawn.
   * @type {(piece: Piece, time: number) => {x: number, top: number, height: number} | null}
   */
  cursorAt(piece, time) {
    const places = this.#placesFor(piece);
    return places && { x: interpolate(time, places.times, places.xs), top: places.top, height: places.height };
  }

  /** @type {(piece: Piece, x: number) => number} */
  timeAt(piece, x) {
    const places = this.#placesFor(piece);
    return places ? interpolate(x, places.xs, places.times) : this.start;
  }

  /**
   * Each note's onset lies at its first head, and each bar's end at its line.
   * @param {Piece} piece
   */
  #placesFor(piece) {
    if (this.#places || !this.#bars.length) return this.#places;
    const corner = this.element.getBoundingClientRect();
    const [times, xs] = /** @type {number[][]} */ ([[], []]);
    const seen = new Set();
    let [top, bottom] = [0, 0];
    for (const [index, measure] of [...this.element.querySelectorAll(".measure")].entries()) {
      const [start, end] = this.#bars[index];
      const staves = [...measure.querySelectorAll(".staff > path")].map((path) => path.getBoundingClientRect());
      const { left, right } = staves[0];
      [top, bottom] = [staves[0].top, staves[staves.length - 1].bottom];
      const points = this.heads.flatMap(({ id, element }) => {
        const onset = piece.byId.get(id)?.onset ?? -Infinity;
        if (!measure.contains(element) || seen.has(id) || onset < start - 0.15) return [];
        seen.add(id);
        return [[onset, centreOf(element).x]];
      });
      points.sort((one, other) => one[0] - other[0]);
      if (!(points[0]?.[0] < start + 0.1)) points.unshift([start, left + (index ? 8 : CLEF_WIDTH)]);
      if (index === this.#bars.length - 1) points.push([end, right]);
      for (const [time, x] of points) {
        if (times.length && (time <= times[times.length - 1] || x - corner.left <= xs[xs.length - 1])) continue;
        times.push(time);
        xs.push(x - corner.left);
      }
    }
    this.#places = { times, xs, top: top - corner.top, height: bottom - top };
    return this.#places;
  }
}

/**
 * The middle of a note's head, on the screen.
 * @param {Element} note
 */
export function centreOf(note) {
  const { left, top, width, height } = find(".notehead", Element, note).getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}
