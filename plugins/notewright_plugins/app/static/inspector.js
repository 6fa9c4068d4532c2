// The panel beside the music, and the heading above it: their fields show the piece, and edit it.

import { create, element, find, setText } from "../../lib/review/static/dom.js";
import { keyName, spellingName } from "../../lib/review/static/names.js";
import { interpolate } from "../../lib/review/static/numbers.js";

/** @import { Bar } from "../../lib/review/static/piece.js" */
/** @import { NoteEdits } from "./notes.js" */

const NOT_SAVED =
  "Your last edit was not saved. If Notewright has stopped, run “engine app” again and use the new page.";
const FRACTIONS = { 2: ["", "½"], 3: ["", "⅓", "⅔"] };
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
    const { facts, warnings, undo } = project.state;
    setText("facts", facts);
    setText("warnings", warnings.join("\n"));
    // Those of the import stay in sight until the first edit.
    setText("notice", project.failed ? NOT_SAVED : undo ? "" : warnings.join("\n"));
    element("notice").hidden = !element("notice").textContent;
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
    const count = viewer.piece.notes.length;
    setText("count", `${count.toLocaleString("en")} note${count === 1 ? "" : "s"}`);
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
    showPickup(pickup, piece.bars, piece.onsets[0] ?? 0);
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
 * Offers each eighth of the first bar, and chooses the one nearest to its first note.
 * @type {(field: HTMLSelectElement, bars: Bar[], onset: number) => void}
 */
function showPickup(field, [first, second = first], onset) {
  const { beats, end, firstBeat, compound } = first;
  const [parts, count] = [compound ? 3 : 2, beats.length + firstBeat - 1];
  const options = Array.from({ length: parts * count }, (_, index) => {
    const label = `${Math.floor(index / parts) || ""}${FRACTIONS[compound ? 3 : 2][index % parts]} beat${index > parts ? "s" : ""}`;
    return new Option(index ? label : "None", String(index / parts));
  });
  if (options.map(({ text }) => text).join() !== [...field.options].map(({ text }) => text).join())
    field.replaceChildren(...options);
  // A pickup may begin within a beat, whose length is then taken from the next bar.
  const whole = (second.end - second.start) / second.beats.length;
  const cut = first.number === 0 && (beats[1] ?? end) - beats[0] < 0.8 * whole;
  const times = [cut ? (beats[1] ?? end) - whole : beats[0], ...beats.slice(1), end];
  const lead = interpolate(
    onset,
    times,
    times.map((_, index) => beats.length - index),
  );
  field.selectedIndex = Math.round(parts * lead) % options.length;
}
