// The panel beside the music, and the heading above it: their fields show the piece, and edit it.

import { create, element, find, setText } from "../../lib/review/static/dom.js";
import { keyName, spellingName } from "../../lib/review/static/names.js";

/** @import { Bar } from "../../lib/review/static/piece.js" */
/** @import { NoteEdits } from "./notes.js" */

const SIGNATURES = [
  "2/4",
  "3/4",
  "4/4",
  "5/4",
  "6/4",
  "7/4",
  "2/2",
  "3/2",
  "4/2",
  "3/8",
  "5/8",
  "6/8",
  "7/8",
  "9/8",
  "12/8",
  "12/16",
];

/** @param {NoteEdits} edits */
export function connectInspector(edits) {
  connectTabs();
  connectHeading(edits);
  connectNotes(edits);
  connectBars(edits);
  // A field that was set with a pointer gives the arrow keys back to the music.
  let pointed = false;
  addEventListener("pointerdown", () => {
    pointed = true;
  });
  addEventListener("keydown", () => {
    pointed = false;
  });
  element("inspector").addEventListener(
    "change",
    ({ target }) => pointed && target instanceof HTMLElement && target.blur(),
  );
}

function connectTabs() {
  const tabs = [...element("tabs").querySelectorAll("button")];
  for (const tab of tabs) {
    tab.onclick = () => {
      for (const one of tabs) {
        one.ariaPressed = String(one === tab);
        element(one.value).hidden = one !== tab;
      }
    };
  }
}

/** @param {NoteEdits} edits */
function connectHeading({ project, viewer }) {
  for (const name of /** @type {const} */ (["title", "composer"])) {
    const field = find(`#${name}`, HTMLInputElement);
    let typed = false;
    field.oninput = () => {
      project.edit("set_heading", { [name]: field.value }, { continued: typed, supersedes: typed });
      typed = true;
    };
    field.onblur = () => {
      typed = false;
    };
    field.onkeydown = ({ key }) => (key === "Enter" || key === "Escape") && field.blur();
    viewer.addEventListener("change", () => {
      if (!typed && !project.busy) field.value = project.state[name];
    });
  }
  project.addEventListener("saving", () => {
    setText("saved", project.failed ? "Not saved" : project.busy ? "Saving…" : "Saved");
    element("saved").classList.toggle("error", project.failed);
    setText("facts", project.state.facts);
    document.title = `${project.state.title || "Untitled"} · Notewright`;
    viewer.refresh("controls");
  });
}

/** @param {NoteEdits} edits */
function connectNotes(edits) {
  const { viewer, project } = edits;
  const slider = find("#sensitivity", HTMLInputElement);
  let sliding = false;
  slider.oninput = () => {
    project.edit("set_sensitivity", { sensitivity: slider.valueAsNumber }, { continued: sliding, supersedes: true });
    sliding = true;
  };
  slider.onchange = () => {
    sliding = false;
  };
  const spellings = [...element("spellings").querySelectorAll("button")];
  viewer.addEventListener("change", () => {
    const { sensitivity } = project.state;
    element("hearing").hidden = sensitivity === null;
    if (!sliding && !project.busy) slider.valueAsNumber = sensitivity ?? 0.5;
    setText("count", `${viewer.piece.notes.length.toLocaleString("en")} notes`);
    const [names, [first]] = [edits.spellings, viewer.selected];
    for (const [index, button] of spellings.entries()) {
      const spelling = names[index];
      button.disabled = spelling === undefined;
      button.textContent = button.disabled ? "–" : spellingName(spelling);
      button.ariaPressed = String(!button.disabled && spelling === viewer.spellingOf(first));
      button.onclick = () => edits.respell(spelling);
    }
  });
}

/** @param {NoteEdits} edits */
function connectBars({ viewer, project }) {
  const [time, key, pickup, swing] = ["time", "key", "pickup", "swing"].map((id) => find(`#${id}`, HTMLSelectElement));
  time.append(...SIGNATURES.map((name) => new Option(name)));
  for (const minor of [false, true]) {
    const options = Array.from({ length: 15 }, (_, index) => {
      const fifths = index - 7;
      const signs = fifths ? ` (${Math.abs(fifths)}${fifths > 0 ? "♯" : "♭"})` : "";
      return new Option(keyName(fifths, minor) + signs, JSON.stringify({ fifths, minor }));
    });
    key.append(create("optgroup", { label: minor ? "Minor" : "Major" }, ...options));
  }
  /** @type {Bar | undefined} */
  let shown;
  const from = () => Math.max(shown?.start ?? 0, 0);
  time.onchange = () => {
    const [numerator, denominator] = time.value.split("/").map(Number);
    project.edit("set_time_signature", { time: from(), numerator, denominator });
  };
  key.onchange = () => project.edit("set_key", { time: from(), ...JSON.parse(key.value) });
  pickup.onchange = () => project.edit("set_pickup", { beats: Number(pickup.value) });
  swing.onchange = () => project.edit("set_swing", { swing: JSON.parse(swing.value) });

  function show() {
    const { piece } = viewer;
    shown = piece.barAt(viewer.here);
    if (!shown || project.busy) return;
    const { signature, fifths, minor, number } = shown;
    if (![...time.options].some((option) => option.value === signature)) time.append(new Option(signature));
    time.value = signature;
    key.value = JSON.stringify({ fifths, minor });
    swing.value = JSON.stringify(piece.data.swing);
    pickup.value = String(pickupBeats(piece.bars[0], piece.bars[1], piece.onsets[0]));
    setText("from-bar", shown === piece.bars[0] ? "From the start" : `From bar ${number} on`);
  }
  viewer.addEventListener("change", show);
  viewer.addEventListener("frame", () => {
    // In playback it follows the cursor, but not under an open list.
    const choosing = document.activeElement === time || document.activeElement === key;
    if (viewer.player.playing && !choosing && viewer.piece.barAt(viewer.player.position) !== shown) {
      show();
      viewer.commands.showStates();
    }
  });
}

/**
 * How many beats, to the nearest half, lie between the first note and the first bar line.
 * @type {(first: Bar, second: Bar | undefined, onset: number) => number}
 */
function pickupBeats(first, second, onset) {
  if (!second) return 0;
  const beat = (second.end - second.start) / second.beats.length;
  const opensBar = first.number > 0 && onset - first.start < beat / 8;
  const lead =
    first.beats.length > 1 ? (first.beats[1] - onset) / beat + first.beats.length - 1 : (first.end - onset) / beat;
  return opensBar ? 0 : Math.round(2 * lead) / 2;
}
