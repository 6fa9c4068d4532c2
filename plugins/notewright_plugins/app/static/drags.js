// Editing on the roll with a pointer: notes, beats, the pedal and the selection.

import { least } from "../../lib/review/static/numbers.js";
import { LANE_HEIGHT } from "../../lib/review/static/view.js";
import { chordNear, snap } from "./grid.js";
import { lengthened, moved, widened } from "./notes.js";

/** @import { Drag, Point } from "../../lib/review/static/gestures.js" */
/** @import { Note, Span } from "../../lib/review/static/piece.js" */
/** @import { NoteEdits } from "./notes.js" */

const STILL_PIXELS = 7;

/** @type {(point: Point) => boolean} */
const byFinger = ({ event }) => event.pointerType === "touch";

/** @type {(point: Point) => number} */
const reachOf = (point) => (byFinger(point) ? 16 : 6);

export class Drags {
  /** @param {NoteEdits} edits */
  constructor(edits) {
    this.edits = edits;
    this.viewer = edits.viewer;
  }

  /**
   * A finger moves only a note or a press that is selected, so that scrolling changes nothing.
   * @param {Point} from
   * @returns {Drag | null}
   */
  grab(from) {
    const { viewer } = this;
    const [note, beat, press] = [viewer.noteAt(from), this.#beatAt(from), this.#pressAt(from)];
    if (beat !== undefined) return this.#dragBeat(beat, from);
    if (from.lane === "pedal")
      return !byFinger(from) || !press || press === viewer.press ? this.#dragPedal(press, from) : null;
    if (from.lane !== "notes") return null;
    const selected = note && viewer.selection.has(note.id);
    if (note && !selected && !byFinger(from) && !this.#adds(from)) viewer.select([note.id]);
    if (note && viewer.selection.has(note.id)) {
      return this.#atEnd(note, from) ? this.#dragEnd(note, from) : this.#dragNotes(note, from);
    }
    return byFinger(from) && !this.edits.several ? null : this.#dragFrame(from);
  }

  /** @type {(point: Point, again: boolean) => boolean} */
  tap(point, again) {
    const { viewer, edits } = this;
    const [note, press] = [viewer.noteAt(point), this.#pressAt(point)];
    if (note) viewer.pick(note, this.#adds(point));
    else if (press) viewer.select([], press);
    else if (again && point.lane === "notes") edits.add(this.#snapped(point.time, point), point.pitch);
    else return false;
    return true;
  }

  /** @param {Point} point */
  cursor(point) {
    const [note, press] = [this.viewer.noteAt(point), this.#pressAt(point)];
    if (note) return this.#atEnd(note, point) ? "ew-resize" : "grab";
    if (press) return this.#pressEnd(press, point) === undefined ? "grab" : "ew-resize";
    return this.#beatAt(point) !== undefined ? "ew-resize" : point.lane === "bars" ? "pointer" : "";
  }

  /** @param {Point} point */
  #adds({ event }) {
    return this.edits.several || event.shiftKey || event.ctrlKey || event.metaKey;
  }

  /** @type {(time: number, point: Point, moving?: Set<number>) => number} */
  #snapped(time, { event }, moving) {
    return event.altKey ? time : snap(this.viewer.piece, time, this.viewer.view.pixel, moving);
  }

  /** @type {(note: Note, point: Point) => boolean} */
  #atEnd(note, point) {
    const [left, , width] = this.viewer.roll.box(note);
    return point.x > left + width - Math.min(reachOf(point), width / 3);
  }

  /** @param {Point} point */
  #beatAt(point) {
    const { piece, view } = this.viewer;
    if (point.lane !== "beats") return undefined;
    return least(piece.data.beats, (beat) => Math.abs(view.x(beat) + 2 - point.x), reachOf(point) + 3);
  }

  /** @param {Point} point */
  #pressAt(point) {
    const { piece, view } = this.viewer;
    if (point.lane !== "pedal") return undefined;
    return least(piece.data.pedal, ([down, up]) => Math.max(down - point.time, point.time - up) / view.pixel, 3);
  }

  /**
   * 0 at its start, 1 at its end, and undefined between.
   * @type {(press: Span, point: Point) => number | undefined}
   */
  #pressEnd(press, point) {
    const { view } = this.viewer;
    const reach = Math.min(reachOf(point), (press[1] - press[0]) / view.pixel / 3);
    return least([0, 1], (end) => Math.abs(view.x(press[end]) - point.x), reach + 3);
  }

  /** @param {() => void} draw */
  #preview(draw) {
    this.viewer.roll.overlay = draw;
    this.viewer.refresh("roll");
  }

  /** @param {Note[]} notes */
  #previewNotes(notes) {
    const { roll } = this.viewer;
    this.#preview(() => notes.map((note) => roll.fill(roll.colours.accent, 0.9, roll.box(note))));
  }

  /** @type {(note: Note, from: Point) => Drag} */
  #dragNotes(note, from) {
    const { viewer, edits } = this;
    let [seconds, semitones] = [0, 0];
    return {
      move: (to) => {
        const still = Math.abs(to.x - from.x) < STILL_PIXELS;
        const later = still ? 0 : this.#snapped(note.onset + to.time - from.time, to, viewer.selection) - note.onset;
        const higher = Math.round((from.y - to.y) / viewer.view.row);
        if (!edits.canMove(later, higher)) return;
        const notes = viewer.selected.map((one) => moved(one, later, higher));
        if (higher !== semitones) viewer.player.audition(notes);
        [seconds, semitones] = [later, higher];
        this.#previewNotes(notes);
      },
      finish() {
        edits.move(seconds, semitones);
        if (seconds) viewer.player.audition(viewer.selected);
      },
    };
  }

  /** @type {(note: Note, from: Point) => Drag} */
  #dragEnd(note, from) {
    const { viewer, edits } = this;
    let seconds = 0;
    return {
      move: (to) => {
        seconds = this.#snapped(note.release + to.time - from.time, to, viewer.selection) - note.release;
        this.#previewNotes(viewer.selected.map((one) => lengthened(one, seconds)));
      },
      finish() {
        edits.lengthen(seconds);
        viewer.player.audition(viewer.selected);
      },
    };
  }

  /** @type {(from: Point) => Drag} */
  #dragFrame(from) {
    const { viewer } = this;
    const { roll } = viewer;
    const kept = this.#adds(from) ? [...viewer.selection] : [];
    return {
      move: (to) => {
        const [start, end] = [Math.min(from.time, to.time), Math.max(from.time, to.time)];
        const [low, high] = [Math.min(from.pitch, to.pitch), Math.max(from.pitch, to.pitch)];
        const inside = viewer.piece
          .sounding(start, end)
          .filter((note) => note.release > start && note.pitch >= low && note.pitch <= high);
        viewer.select([...kept, ...inside.map((note) => note.id)]);
        this.#preview(() => roll.fill(roll.colours.accent, 0.16, [from.x, from.y, to.x - from.x, to.y - from.y]));
      },
    };
  }

  /** @type {(beat: number, from: Point) => Drag} */
  #dragBeat(beat, from) {
    const { roll, view, piece } = this.viewer;
    let to = beat;
    return {
      move: ({ time, event }) => {
        const free = Math.max(beat + time - from.time, 0);
        to = (event.altKey ? undefined : chordNear(piece, free, view.pixel)) ?? free;
        this.#preview(() =>
          roll.fill(roll.colours.accent, 1, [view.x(to) - 1, LANE_HEIGHT, 2, view.bottom - LANE_HEIGHT]),
        );
      },
      finish: () => this.edits.project.edit("move_beat", { time: beat, to }),
    };
  }

  /**
   * Moves a press or one of its ends, or draws a new one.
   * @type {(press: Span | undefined, from: Point) => Drag}
   */
  #dragPedal(press, from) {
    const { roll } = this.viewer;
    const end = press ? this.#pressEnd(press, from) : 1;
    const old = press ?? [from.time, from.time];
    /** @type {Span} */
    let span = old;
    return {
      move: ({ time }) => {
        const [down, up] = old.map((edge, index) =>
          Math.max(edge + ((end ?? index) === index ? time - from.time : 0), 0),
        );
        span = [Math.min(down, up), Math.max(down, up)];
        this.#preview(() => roll.fill(roll.colours.accent, 0.9, roll.pedalBox(span, 1)));
      },
      finish: () => {
        if (span[1] <= span[0]) return;
        this.viewer.select([], span);
        this.edits.project.edit("change_pedal", { lift: press && widened(press), press: span });
      },
    };
  }
}
