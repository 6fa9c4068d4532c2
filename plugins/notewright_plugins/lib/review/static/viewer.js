// The roll and the player, with one cursor and one selection. The app builds on it, and the review page is it.

import { Commands } from "./commands.js";
import { element, find, readColours, setText } from "./dom.js";
import { listenForGestures } from "./gestures.js";
import { pitchName, usualSpelling } from "./names.js";
import { clock, least } from "./numbers.js";
import { prepare } from "./piano.js";
import { byTime, EARLY_SECONDS } from "./piece.js";
import { Player } from "./player.js";
import { drawOverview, Roll } from "./roll.js";
import { View } from "./view.js";

/** @import { Drag, Point } from "./gestures.js" */
/** @import { Note, Piece, Span } from "./piece.js" */

/**
 * @typedef {object} Editing What the app adds to the gestures.
 * @property {(point: Point) => Drag | null} grab
 * @property {(point: Point, again: boolean) => boolean} tap whether it has dealt with it
 * @property {(point: Point) => string} cursor
 */

const LEAD_IN_SECONDS = 1;
const VISIT_SECONDS = 3;
const LOOP_INSET_SECONDS = 0.2;

/** Its events are "change", of the piece, the selection or the player; "seek"; and "frame". */
export class Viewer extends EventTarget {
  /** @type {Set<number>} */
  selection = new Set();
  /** A selected press of the pedal. @type {Span | null} */
  press = null;
  /** @type {Editing | null} */
  editing = null;
  /** @type {(note: Note) => number} */
  spellingOf = (note) => note.spelling ?? usualSpelling(note.pitch);
  /** The doubtful note last stepped to, until the user goes elsewhere. @type {Note | null} */
  #visited = null;
  #stale = { roll: true, overview: true, controls: true };
  #frameRequested = false;
  #following = true;

  /** @param {Piece} piece */
  constructor(piece) {
    super();
    this.piece = piece;
    this.view = new View(() => this.refresh("roll"));
    this.roll = new Roll(find("#roll", HTMLCanvasElement), this.view);
    this.player = new Player(
      () => this.piece,
      () => this.refresh("controls"),
    );
    this.commands = new Commands(() => element("transport").offsetParent !== null);
    this.overview = find("#overview", HTMLCanvasElement);
    this.#listen();
    this.open(piece);
  }

  /** In order of time. */
  get selected() {
    return [...this.selection].flatMap((id) => this.piece.byId.get(id) ?? []).sort(byTime);
  }

  /** What "here" means: the first selected note or, with none or in playback, the cursor. */
  get here() {
    return (this.player.playing ? undefined : this.selected[0]?.onset) ?? this.player.position;
  }

  /**
   * Another piece, from its beginning.
   * @param {Piece} piece
   */
  open(piece) {
    this.player.pause();
    this.player.change({ loop: null, speed: 1 });
    this.player.setMix({ metronome: false });
    this.show(piece);
    this.player.setMix({ sound: piece.data.media?.segments.length ? "recording" : "transcription", hands: "both" });
    this.view.showOpening();
    this.fitPitches();
    this.seek(0);
    prepare(piece.data.range);
  }

  /**
   * Another state of the same piece. After a cut, the cursor and the view stay with the music.
   * @param {Piece} piece
   */
  show(piece) {
    const shift = this.piece.data.start - piece.data.start;
    this.piece = piece;
    this.view.duration = piece.duration;
    this.view.show(this.view.start + shift);
    this.selection = new Set([...this.selection].filter((id) => piece.byId.has(id)));
    this.press = piece.data.pedal.find(([down]) => Math.abs(down - (this.press?.[0] ?? -1)) < 1e-3) ?? null;
    const { loop } = this.player;
    if (shift || (loop && loop[0] >= (piece.bars.at(-1)?.end ?? 0))) this.player.change({ loop: null });
    // Its bar lines may have moved.
    else if (loop) this.loopBars(loop[0] + LOOP_INSET_SECONDS, loop[1] - LOOP_INSET_SECONDS);
    if (shift || this.player.position > piece.duration) this.player.seek(this.player.position + shift);
    this.refresh("roll", "overview", "controls");
  }

  fitPitches() {
    const [low, high] = this.piece.data.range;
    this.view.showPitches(low, high - low + 1);
  }

  /**
   * @param {Iterable<number>} ids
   * @param {Span | null} press
   */
  select(ids, press = null) {
    this.selection = new Set(ids);
    this.press = press;
    this.#visited = null;
    this.refresh("roll", "controls");
  }

  /**
   * Moves the cursor, brings it into view and selects those notes alone.
   * @param {number} time
   * @param {number[]} ids
   */
  seek(time, ids = []) {
    this.select(ids);
    this.player.seek(time);
    this.view.reveal(this.player.position);
    this.dispatchEvent(new Event("seek"));
  }

  /**
   * Selects a note, or with `adding` turns it over in the selection. It is heard unless music is playing.
   * @param {Note} note
   */
  pick(note, adding = false) {
    const others = adding ? [...this.selection].filter((id) => id !== note.id) : [];
    const ids = adding && this.selection.has(note.id) ? others : [...others, note.id];
    if (this.player.playing) return this.select(ids);
    this.seek(note.onset, ids);
    this.view.revealPitch(note.pitch);
    this.player.audition([note]);
  }

  /**
   * Goes to just before the next doubtful note or, with a `step` of -1, the one before.
   * @param {number} step
   */
  visitDoubtful(step) {
    const [{ doubtful }, { position }] = [this.piece, this.player];
    const visited = this.#visited && position < this.#visited.onset + VISIT_SECONDS ? this.#visited : null;
    const from = visited ?? this.selected[0];
    /** @param {Note} note */
    const beyond = (note) => step * (from ? byTime(note, from) : note.onset - position + 1e-9) > 0;
    const note = step > 0 ? (doubtful.find(beyond) ?? doubtful[0]) : (doubtful.findLast(beyond) ?? doubtful.at(-1));
    if (!note) return;
    this.view.reveal(note.onset);
    this.view.revealPitch(note.pitch);
    this.seek(note.onset - Math.min(LEAD_IN_SECONDS, this.view.span / 4), [note.id]);
    this.#visited = note;
  }

  /**
   * The note under a pointer, which need not be exact.
   * @param {Point} point
   */
  noteAt({ x, y, time, lane, event }) {
    if (lane !== "notes" || !this.roll.showNotes) return undefined;
    const reach = event.pointerType === "touch" ? 14 : 4;
    /** @param {Note} note */
    const distance = (note) => {
      const [left, top, width, height] = this.roll.box(note);
      return Math.hypot(Math.max(left - x, x - left - width, 0), Math.max(top - y, y - top - height, 0));
    };
    const near = this.piece.sounding(time - reach * this.view.pixel, time + reach * this.view.pixel);
    return least(near.reverse(), distance, reach);
  }

  /** @type {(from: number, to: number) => void} */
  loopBars(from, to) {
    const bars = this.piece.barsWithin(Math.min(from, to), Math.max(from, to));
    const [start, end] = [bars[0]?.start, bars.at(-1)?.end];
    if (end === undefined || (this.player.loop?.[0] === start && this.player.loop[1] === end)) return;
    const isNew = !this.player.loop;
    this.player.change({ loop: [start, end] });
    const { position, playing } = this.player;
    if ((isNew || playing) && (position < start - EARLY_SECONDS || position >= end))
      this.player.seek(start - EARLY_SECONDS);
    this.refresh("roll");
  }

  /** @param {("roll" | "overview" | "controls")[]} parts what must be drawn again in the next frame */
  refresh(...parts) {
    for (const part of parts) this.#stale[part] = true;
    if (!this.#frameRequested) requestAnimationFrame(() => this.#showFrame());
    this.#frameRequested = true;
  }

  #showFrame() {
    const { view, player, piece } = this;
    const time = player.position;
    // The page turns when the cursor runs off it, but not when the reader has scrolled away.
    if (player.playing && this.#following && !this.#stale.roll && !view.shows(time)) view.show(time - 0.02 * view.span);
    this.#following = view.shows(time);
    const stale = this.#stale;
    this.#stale = { roll: false, overview: false, controls: false };
    this.#frameRequested = false;
    if (stale.roll) this.roll.draw(piece, { selected: this.selected, press: this.press, loop: player.loop });
    if (stale.overview) drawOverview(this.overview, piece, this.roll.colours);
    if (stale.controls) this.#showControls();
    this.dispatchEvent(new Event("frame"));
    if (stale.roll) {
      const [left, width] = [view.start, view.span].map((seconds) => `${(100 * seconds) / piece.duration}%`);
      Object.assign(element("window").style, { left, width });
    }
    element("playhead").style.transform = `translateX(${this.#following ? view.x(time) : -10}px)`;
    setText("clock", clock(time, 1));
    setText("place", piece.place(time));
    if (player.playing) this.refresh();
  }

  #showControls() {
    const [{ selected }, { doubtful }] = [this, this.piece];
    const index = selected.length === 1 ? doubtful.indexOf(selected[0]) : -1;
    setText("doubtful", index < 0 ? `${doubtful.length} doubtful` : `${index + 1} of ${doubtful.length}`);
    setText("speed", `${Math.round(100 * this.player.speed)}%`);
    this.#describe(selected);
    this.commands.showStates();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Note[]} notes */
  #describe(notes) {
    const [note] = notes;
    if (notes.length !== 1) return setText("status", note ? `${notes.length} notes selected` : "");
    const confidence = note.confidence < 1 ? ` · confidence ${Math.min(Math.round(100 * note.confidence), 99)}%` : "";
    const name = pitchName(note.pitch, this.spellingOf(note));
    setText("status", `${name} at ${clock(note.onset, 2)} · velocity ${note.velocity}${confidence}`);
  }

  /** @type {(point: Point, again: boolean) => void} */
  #tap(point, again) {
    if (this.editing?.tap(point, again)) return;
    const note = this.noteAt(point);
    if (note) this.pick(note);
    else if (point.lane === "keyboard")
      this.player.audition([{ onset: 0, pitch: point.pitch, velocity: 75, cents: 0 }]);
    else this.seek((point.lane === "bars" ? this.piece.barAt(point.time)?.start : undefined) ?? point.time);
  }

  #listen() {
    const { view, roll, overview } = this;
    listenForGestures(roll.canvas, view, {
      grab: (from) =>
        from.lane === "bars"
          ? { move: ({ time }) => this.loopBars(from.time, time) }
          : (this.editing?.grab(from) ?? null),
      tap: (point, again) => this.#tap(point, again),
      hover: (point) => {
        const note = this.noteAt(point);
        this.#describe(note ? [note] : this.selected);
        roll.canvas.style.cursor = this.editing?.cursor(point) ?? (note ? "pointer" : "");
      },
      settle: () => {
        roll.overlay = null;
        this.refresh("roll");
      },
    });
    /** @param {PointerEvent} event */
    const jump = (event) => {
      if (event.buttons !== 1) return;
      const time = (event.offsetX / overview.clientWidth) * this.piece.duration;
      overview.setPointerCapture(event.pointerId);
      view.show(time - view.span / 2);
      this.seek(time);
    };
    overview.onpointerdown = jump;
    overview.onpointermove = jump;
    const resized = new ResizeObserver(() => {
      if (roll.canvas.clientWidth) view.measure(roll.canvas);
      this.refresh("overview");
    });
    resized.observe(roll.canvas);
    resized.observe(overview);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      roll.colours = readColours();
      this.refresh("roll", "overview");
    });
  }
}
