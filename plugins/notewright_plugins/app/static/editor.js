// The page of one project: it ties the viewer, the score and the edits together.

import { element } from "../../lib/review/static/dom.js";
import { clamp } from "../../lib/review/static/numbers.js";
import { addTransport } from "../../lib/review/static/transport.js";
import { Viewer } from "../../lib/review/static/viewer.js";
import { barCommands } from "./bars.js";
import { Drags } from "./drags.js";
import { connectExport } from "./export.js";
import { connectInspector } from "./inspector.js";
import { NoteEdits } from "./notes.js";
import { Project } from "./project.js";
import { Score } from "./score.js";

/** @import { Command } from "../../lib/review/static/commands.js" */
/** @import { State } from "./project.js" */

const LAYOUTS = ["both", "score", "roll"];

export class Editor {
  /**
   * @param {string} id
   * @param {State} state
   */
  constructor(id, state) {
    const project = new Project(id, state);
    const viewer = new Viewer(project.piece);
    const edits = new NoteEdits(viewer, project);
    this.project = project;
    this.viewer = viewer;
    project.addEventListener("piece", () => viewer.show(project.piece));
    viewer.editing = new Drags(edits);
    this.score = new Score(edits);
    connectInspector(edits);
    connectDivider();
    addTransport(viewer);
    viewer.commands.add("Select", edits.selectingCommands());
    viewer.commands.add("Notes and pedal", edits.commands());
    viewer.commands.add("Bars", barCommands(viewer, project));
    viewer.commands.add("Project", this.#commands());
  }

  /** @type {(id: string, state: State) => void} */
  open(id, state) {
    this.score.clear();
    this.project.open(id, state);
    this.viewer.open(this.project.piece);
  }

  async close() {
    this.viewer.player.pause();
    // Now and not in the next frame, so that taps are sent to this project.
    this.viewer.dispatchEvent(new Event("change"));
    await this.project.close();
  }

  /** @returns {Record<string, Command>} */
  #commands() {
    const { project, viewer } = this;
    const { dataset } = element("stage");
    /** @param {string} layout */
    const arrange = (layout) => {
      dataset.layout = layout;
      viewer.refresh("roll", "controls");
    };
    /** @type {(label: string, layout: string) => Command} */
    const layout = (label, name) => ({ label, pressed: () => dataset.layout === name, run: () => arrange(name) });
    return {
      undo: {
        label: "Undo",
        keys: ["Ctrl+z"],
        repeats: true,
        enabled: () => project.busy || project.state.undo,
        run: () => project.edit("undo"),
      },
      redo: {
        label: "Redo",
        keys: ["Ctrl+Shift+z", "Ctrl+y"],
        repeats: true,
        enabled: () => project.busy || project.state.redo,
        run: () => project.edit("redo"),
      },
      export: { label: "Export", keys: ["Ctrl+s", "Ctrl+p"], run: connectExport(project) },
      showScore: layout("Show the score alone", "score"),
      showRoll: layout("Show the roll alone", "roll"),
      showBoth: layout("Show the score and the roll", "both"),
      nextLayout: {
        label: "Score, roll or both",
        keys: ["v"],
        run: () => arrange(LAYOUTS[(LAYOUTS.indexOf(dataset.layout ?? "") + 1) % LAYOUTS.length]),
      },
    };
  }
}

/** The line between the score and the roll can be dragged. */
function connectDivider() {
  const [divider, score, roll] = ["divider", "score-pane", "roll-pane"].map(element);
  /** @param {number} height of the score, in pixels */
  const share = (height) => {
    const part = clamp(height / (score.offsetHeight + roll.offsetHeight), 0.15, 0.75);
    element("stage").style.setProperty("--score-share", String(part / (1 - part)));
    divider.ariaValueNow = String(Math.round(100 * part));
  };
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    if (divider.hasPointerCapture(event.pointerId)) share(event.clientY - score.getBoundingClientRect().top);
  };
  divider.onkeydown = ({ key }) =>
    share(score.offsetHeight + 30 * (Number(key === "ArrowDown") - Number(key === "ArrowUp")));
}
