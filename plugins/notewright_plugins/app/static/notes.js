// Edits of the selected notes and of the pedal, and their commands.

import { spellingsOf } from "../../lib/review/static/names.js";
import { bisect } from "../../lib/review/static/numbers.js";
import { LEFT, RIGHT } from "../../lib/review/static/piece.js";
import { snap, stepFrom } from "./grid.js";

/** @import { Command } from "../../lib/review/static/commands.js" */
/** @import { Note } from "../../lib/review/static/piece.js" */
/** @import { Viewer } from "../../lib/review/static/viewer.js" */
/** @import { Project } from "./project.js" */

const SHORTEST_SECONDS = 0.02;
const PEDAL_DELAY_SECONDS = 0.08;

/** @type {(note: Note, seconds: number, semitones: number) => Note} */
export const moved = (note, seconds, semitones) => ({
  ...note,
  onset: note.onset + seconds,
  release: note.release + seconds,
  end: note.end + seconds,
  pitch: note.pitch + semitones,
  confidence: 1,
  spelling: semitones % 12 ? null : note.spelling,
});

/** @type {(note: Note, seconds: number) => Note} */
export function lengthened(note, seconds) {
  const release = Math.max(note.release + seconds, note.onset + SHORTEST_SECONDS);
  return { ...note, release, end: release, confidence: 1 };
}

export class NoteEdits {
  /** Whether a tap adds to the selection, as Shift does. */
  several = false;

  /**
   * @param {Viewer} viewer
   * @param {Project} project
   */
  constructor(viewer, project) {
    this.viewer = viewer;
    this.project = project;
  }

  /**
   * Whether the selection stays on the keyboard and the clock.
   * @type {(seconds: number, semitones: number) => boolean}
   */
  canMove(seconds, semitones) {
    return this.viewer.selected.every(
      ({ onset, pitch }) => pitch + semitones >= 0 && pitch + semitones <= 127 && (!seconds || onset + seconds >= 0),
    );
  }

  /** @type {(seconds: number, semitones: number, continued?: boolean) => void} */
  move(seconds, semitones, continued = false) {
    if ((!seconds && !semitones) || !this.canMove(seconds, semitones)) return;
    this.#change("move_notes", { seconds, semitones }, (note) => moved(note, seconds, semitones), continued);
  }

  /** @type {(seconds: number, continued?: boolean) => void} */
  lengthen(seconds, continued = false) {
    if (seconds) this.#change("lengthen_notes", { seconds }, (note) => lengthened(note, seconds), continued);
  }

  /** @param {number} hand */
  setHand(hand) {
    this.#change("set_hand", { hand }, (note) => ({ ...note, hand }));
  }

  /** @param {number} spelling */
  respell(spelling) {
    this.#change("respell", { spelling }, (note) => ({ ...note, spelling }));
  }

  /** The names that the selection may take, if all its notes share them. */
  get spellings() {
    const [first, ...others] = this.viewer.selected;
    return first && others.every((note) => (note.pitch - first.pitch) % 12 === 0) ? spellingsOf(first.pitch) : [];
  }

  /**
   * It lasts until the next beat, and is like the note before it.
   * @type {(onset: number, pitch: number) => void}
   */
  add(onset, pitch) {
    const { piece } = this.viewer;
    const beat = piece.beats[bisect(piece.beats, onset + 0.08)] ?? Infinity;
    const release = Math.min(beat, onset + 2);
    const like = piece.notes[Math.max(bisect(piece.onsets, onset) - 1, 0)] ?? { velocity: 64, cents: 0 };
    // Far from the others, so that a note added in another tab does not take it.
    const id = piece.notes.reduce((most, note) => Math.max(most, note.id), 0) + 1 + Math.floor(1000 * Math.random());
    const [velocity, hand] = [Math.max(like.velocity, 1), pitch < 60 ? LEFT : RIGHT];
    const note = {
      id,
      onset,
      release,
      end: release,
      pitch,
      velocity,
      hand,
      confidence: 1,
      spelling: null,
      cents: like.cents,
    };
    this.project.edit("add_note", { onset, release, pitch, id }, { notes: [...piece.notes, note] });
    this.viewer.pick(note);
  }

  /**
   * @param {string} name
   * @param {object} values
   * @param {(note: Note) => Note | []} change
   */
  #change(name, values, change, continued = false) {
    const { piece, selection } = this.viewer;
    const notes = piece.notes.flatMap((note) => (selection.has(note.id) ? change(note) : note));
    this.project.edit(name, { ids: [...selection], ...values }, { notes, continued });
  }

  /** @returns {Record<string, Command>} */
  commands() {
    const { viewer, project } = this;
    const some = () => viewer.selection.size;
    /** @type {(label: string, key: string, change: (first: Note, repeat: boolean) => void) => Command} */
    const nudge = (label, key, change) => ({
      label,
      keys: [key],
      repeats: true,
      enabled: some,
      run(event) {
        change(viewer.selected[0], event instanceof KeyboardEvent && event.repeat);
        const { selected } = viewer;
        viewer.view.reveal(selected[0].onset);
        viewer.view.revealPitch(selected[0].pitch);
        viewer.player.audition(selected);
      },
    });
    /** @type {(label: string, key: string, semitones: number) => Command} */
    const raise = (label, key, semitones) => nudge(label, key, (_, repeat) => this.move(0, semitones, repeat));
    /** @type {(label: string, key: string, step: number) => Command} */
    const delay = (label, key, step) =>
      nudge(label, key, ({ onset }, repeat) => this.move(stepFrom(viewer.piece, onset, step) - onset, 0, repeat));
    /** @type {(label: string, key: string, step: number) => Command} */
    const extend = (label, key, step) =>
      nudge(label, key, ({ release }, repeat) =>
        this.lengthen(stepFrom(viewer.piece, release, step) - release, repeat),
      );
    /** @type {(label: string, hand: number) => Command} */
    const give = (label, hand) => ({
      label,
      enabled: some,
      pressed: () => some() > 0 && viewer.selected.every((note) => note.hand === hand),
      run: () => this.setHand(hand),
    });
    return {
      addNote: {
        label: "Add a note",
        keys: ["n"],
        run: () => {
          const [chosen] = viewer.selected;
          const { piece, view, here } = viewer;
          const pitch = chosen ? Math.min(chosen.pitch + 4, 127) : Math.round(view.low + view.rows / 2);
          this.add(chosen?.onset ?? snap(piece, here, view.pixel), pitch);
        },
      },
      delete: {
        label: "Delete",
        keys: ["Delete", "Backspace"],
        enabled: () => some() || viewer.press,
        run: () =>
          viewer.press
            ? project.edit("change_pedal", { lift: widened(viewer.press) })
            : this.#change("delete_notes", {}, () => []),
      },
      keep: {
        label: "Keep a doubtful note",
        keys: ["k"],
        enabled: () => viewer.selected.some((note) => viewer.piece.isDoubtful(note)),
        run: () => this.#change("confirm_notes", {}, (note) => ({ ...note, confidence: 1 })),
      },
      higher: raise("A semitone higher", "ArrowUp", 1),
      lower: raise("A semitone lower", "ArrowDown", -1),
      octaveHigher: raise("An octave higher", "Shift+ArrowUp", 12),
      octaveLower: raise("An octave lower", "Shift+ArrowDown", -12),
      earlier: delay("Earlier", ",", -1),
      later: delay("Later", ".", 1),
      shorter: extend("Shorter", "Shift+ArrowLeft", -1),
      longer: extend("Longer", "Shift+ArrowRight", 1),
      toLeftHand: give("Give to the left hand", LEFT),
      toRightHand: give("Give to the right hand", RIGHT),
      otherHand: {
        label: "To the other hand",
        keys: ["h"],
        enabled: some,
        run: () => this.setHand(1 - viewer.selected[0].hand),
      },
      respell: {
        label: "Respell",
        keys: ["j"],
        enabled: () => this.spellings.length,
        run: () => {
          // Of the other names, the simplest.
          const others = this.spellings.filter((one) => one !== viewer.spellingOf(viewer.selected[0]));
          this.respell(others.sort((one, other) => Math.abs(one - 2) - Math.abs(other - 2))[0]);
        },
      },
      pedalDown: {
        label: "Pedal for the selection or the bar",
        keys: ["p"],
        run: () => {
          const [start, end] = this.#span();
          project.edit("change_pedal", { press: [start + PEDAL_DELAY_SECONDS, Math.max(end, start + 0.4)] });
        },
      },
      pedalUp: {
        label: "No pedal there",
        keys: ["Shift+p"],
        run: () => project.edit("change_pedal", { lift: this.#span() }),
      },
    };
  }

  /** @returns {Record<string, Command>} */
  selectingCommands() {
    const { viewer } = this;
    /** @type {(label: string, key: string, step: number, adding: boolean) => Command} */
    const walk = (label, key, step, adding) => ({
      label,
      keys: [key],
      repeats: true,
      enabled: () => adding || (viewer.selection.size && !viewer.player.playing),
      run() {
        const { piece, selected } = viewer;
        const edge = selected.at(step > 0 ? -1 : 0);
        const note =
          piece.notes[
            edge ? piece.notes.indexOf(edge) + step : bisect(piece.onsets, viewer.here - 0.05) - Number(step < 0)
          ];
        if (note) viewer.pick(note, adding);
      },
    });
    return {
      extendRight: walk("Select the next note too", "e", 1, true),
      extendLeft: walk("Select the note before too", "Shift+e", -1, true),
      nextNote: walk("From a note to the next", "ArrowRight", 1, false),
      previousNote: walk("From a note to the one before", "ArrowLeft", -1, false),
      selectAll: { label: "Select all", keys: ["Ctrl+a"], run: () => viewer.select(viewer.piece.byId.keys()) },
      selectNone: { label: "Select nothing", keys: ["Escape"], run: () => viewer.select([]) },
      several: {
        label: "Taps and drags add to the selection",
        pressed: () => this.several,
        run: () => {
          this.several = !this.several;
          viewer.refresh("controls");
        },
      },
    };
  }

  /** The seconds of the selection or, without one, of the cursor's bar. */
  #span() {
    const { selected, here, piece } = this.viewer;
    const bar = piece.barAt(here) ?? { start: here, end: here + 1 };
    if (!selected.length) return [Math.max(bar.start, 0), bar.end];
    return [selected[0].onset, selected.reduce((latest, note) => Math.max(latest, note.release), 0)];
  }
}

/**
 * The page has its times rounded, so this is sure to hold the whole press.
 * @type {(press: [number, number]) => [number, number]}
 */
export const widened = ([down, up]) => [down - 1e-3, up + 1e-3];
