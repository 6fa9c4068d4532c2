// The app: the list of projects or, with an id after the # of the address, one of them.

import { element, find } from "../../lib/review/static/dom.js";
import { ask } from "./api.js";
import { Editor } from "./editor.js";
import { Library } from "./library.js";
import { download, tell } from "./messages.js";
import { record } from "./microphone.js";

const library = new Library();
/** @type {Editor | undefined} */
let editor;

async function route() {
  const id = location.hash.slice(1);
  await editor?.close();
  const state = id && (await ask("GET", `projects/${encodeURIComponent(id)}`).catch((error) => error));
  if (id !== location.hash.slice(1)) return;
  const opens = Boolean(state) && !(state instanceof Error);
  element("home").hidden = opens;
  element("editor").hidden = !opens;
  if (opens) {
    editor ??= new Editor(id, state);
    return editor.open(id, state);
  }
  document.title = "Notewright";
  history.replaceState(null, "", location.pathname);
  // A file that was named on the command line is still being transcribed.
  if (!(await library.openWhenDone(id)) && id) tell(state);
}

/** @param {File[]} files */
function add(files) {
  location.hash = "";
  return library.add(files);
}

const picker = find("#picker", HTMLInputElement);
picker.onchange = () => {
  add([...(picker.files ?? [])]);
  picker.value = "";
};
element("choose").onclick = () => picker.click();
element("sample").onclick = () => library.addSample();
element("record").onclick = async () => {
  const take = await record().catch(tell);
  // A take that the server did not get has no other copy.
  if (take && !(await add([take]))) download(take, take.name);
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  element("dropping").hidden = false;
});
element("dropping").ondragleave = () => {
  element("dropping").hidden = true;
};
addEventListener("drop", (event) => {
  element("dropping").hidden = true;
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  add([...event.dataTransfer.files]);
});
addEventListener("hashchange", route);
addEventListener("focus", () => element("home").hidden || library.refresh());
route();
