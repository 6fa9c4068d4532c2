// The commands for bars and beats, and for the whole piece.

import { setText } from "../../lib/review/static/dom.js";
import { tell } from "./messages.js";

/** @import { Command } from "../../lib/review/static/commands.js" */
/** @import { Viewer } from "../../lib/review/static/viewer.js" */
/** @import { Project } from "./project.js" */

const FEWEST_TAPS = 3;
const NEW_PULSE_SHARE = 0.1;
const [FIRST_WAIT_MS, WAITED_BEATS] = [4000, 2.5];

/** @type {(viewer: Viewer, project: Project) => Record<string, Command>} */
export function barCommands(viewer, project) {
  const counted = () => viewer.piece.bars.length;
  const statedLine = () => {
    const start = viewer.piece.barAt(viewer.here)?.start ?? -Infinity;
    return viewer.piece.data.statedDownbeats.find((time) => Math.abs(time - start) < 0.01);
  };
  return {
    downbeat: {
      label: "A bar starts here",
      keys: ["b"],
      enabled: counted,
      run: () => project.edit("state_downbeat", { time: viewer.here }),
    },
    freeDownbeat: {
      label: "Leave this bar line to be found",
      keys: ["Shift+b"],
      enabled: () => statedLine() !== undefined,
      run: () => project.edit("free_downbeat", { time: statedLine() }),
    },
    tap: {
      label: "Tap the beats, while it plays",
      keys: ["t"],
      timed: true,
      enabled: counted,
      run: tapper(viewer, project),
    },
    addBeat: {
      label: "A beat is missing here",
      keys: ["i"],
      enabled: counted,
      run: () => project.edit("add_beat", { time: viewer.here }),
    },
    removeBeat: {
      label: "This beat is one too many",
      keys: ["Shift+i"],
      enabled: counted,
      run: () => project.edit("remove_beat", { time: viewer.here }),
    },
    halve: { label: "Halve the note values", keys: ["q"], enabled: counted, run: () => project.edit("halve_values") },
    double: {
      label: "Double the note values",
      keys: ["w"],
      enabled: counted,
      run: () => project.edit("double_values"),
    },
    cutBefore: { label: "Cut all before here", keys: ["c"], run: () => project.edit("cut", { start: viewer.here }) },
    cutAfter: {
      label: "Cut all from here on",
      keys: ["Shift+c"],
      run: () => project.edit("cut", { end: viewer.here }),
    },
  };
}

/**
 * The first tap starts the music if need be. The taps are sent once they stop.
 * @type {(viewer: Viewer, project: Project) => () => void}
 */
function tapper(viewer, project) {
  /** @type {number[]} */
  let times = [];
  let timer = 0;

  /** @param {number[]} tapped */
  async function send(tapped) {
    const before = project.state.beats.length;
    project.edit("tap_beats", { times: tapped });
    await project.settled();
    const newPulse = Math.abs(project.state.beats.length / before - 1) > NEW_PULSE_SHARE;
    if (newPulse) tell("Your taps set a new pulse for the rest of the piece. Undo takes that back.");
  }

  function finish() {
    clearTimeout(timer);
    if (times.length >= FEWEST_TAPS) send(times);
    else if (times.length) tell(`Tap at least ${FEWEST_TAPS} beats in a row.`);
    times = [];
    setText("taps", "");
  }

  viewer.addEventListener("change", () => viewer.player.playing || finish());
  return () => {
    const { player } = viewer;
    if (!player.playing) return player.play();
    const [time, last] = [player.position, times.at(-1)];
    if (last !== undefined && time < last) finish();
    times.push(time);
    setText("taps", String(times.length));
    clearTimeout(timer);
    const beatMs = (1000 * (time - times[0])) / (times.length - 1) / player.speed;
    timer = setTimeout(finish, times.length > 1 ? Math.min(WAITED_BEATS * beatMs, FIRST_WAIT_MS) : FIRST_WAIT_MS);
  };
}
