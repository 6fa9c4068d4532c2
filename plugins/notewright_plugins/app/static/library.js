// The first page: new files, their progress, and the list of projects.

import { create, element, find } from "../../lib/review/static/dom.js";
import { ask } from "./api.js";
import { tell } from "./messages.js";

/**
 * @typedef {object} Entry A project or, with a `share`, an import.
 * @property {string} id
 * @property {string} title
 * @property {string} [composer]
 * @property {string} [facts]
 * @property {number} [edited] in seconds since 1970
 * @property {number} [share]
 * @property {string} [error]
 */

const POLL_MS = 120;

export class Library {
  /** @type {Entry[]} */
  #entries = [];
  /** Files on their way to the server. @type {Set<Entry>} */
  #uploads = new Set();
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  /** The import that is opened when it is done. */
  #awaited = "";
  #timer = 0;

  async refresh() {
    clearTimeout(this.#timer);
    try {
      this.#entries = await ask("GET", "projects");
    } catch (error) {
      return tell(error);
    }
    this.#show();
    const done = this.#entries.find((entry) => entry.id === this.#awaited && entry.share === undefined);
    if (done) {
      this.#awaited = "";
      location.hash ||= done.id;
    }
    clearTimeout(this.#timer);
    if (this.#entries.some((entry) => entry.share !== undefined && !entry.error)) {
      this.#timer = setTimeout(() => this.refresh(), POLL_MS);
    }
  }

  /**
   * Gives whether there is such an import.
   * @param {string} id
   */
  async openWhenDone(id) {
    const entries = id ? await ask("GET", "projects").catch(() => []) : [];
    const known = entries.some((/** @type {Entry} */ entry) => entry.id === id && entry.share !== undefined);
    await this.#expect(known ? id : this.#awaited);
    return known;
  }

  /** @param {string} id */
  #expect(id) {
    this.#awaited = id;
    return this.refresh();
  }

  /**
   * A single file is opened when it is ready. Gives whether the server has them all.
   * @param {File[]} files
   */
  async add(files) {
    const ids = await Promise.all(files.map((file) => this.#upload(file)));
    await this.#expect(ids.length === 1 ? ids[0] : "");
    return ids.every(Boolean);
  }

  async addSample() {
    await this.#expect(await this.#begin("A little waltz", "sample"));
  }

  /** @param {File} file */
  async #upload(file) {
    const most = Number(element("drop").dataset.gibibytes);
    if (file.size <= most * 2 ** 30)
      return this.#begin(file.name, `projects?name=${encodeURIComponent(file.name)}`, file);
    tell(new Error(`${file.name}: is larger than the limit of ${most} GiB. Give its sound alone.`));
    return "";
  }

  /**
   * Gives the new project's id, or nothing if the server did not take it.
   * @type {(title: string, path: string, file?: File) => Promise<string>}
   */
  async #begin(title, path, file) {
    const entry = { id: crypto.randomUUID(), title, share: 0 };
    this.#uploads.add(entry);
    this.#show();
    try {
      // A folder that is dropped looks like a file until it is read.
      await file
        ?.slice(0, 1)
        .arrayBuffer()
        .catch(() => {
          throw new Error(`${title}: cannot be read. If it is a folder, drop the files in it.`);
        });
      const { id } = await ask("POST", path, file);
      const cancelled = !this.#uploads.has(entry);
      // From now on its row's button cancels the import.
      entry.id = id;
      if (cancelled) await ask("DELETE", `projects/${id}`);
      return cancelled ? "" : id;
    } catch (error) {
      tell(error);
      return "";
    } finally {
      this.#uploads.delete(entry);
    }
  }

  /** Rows are kept while they can be, so that the focus and a click in progress outlast a refresh. */
  #show() {
    const entries = [...this.#uploads, ...this.#entries];
    const rows = new Map();
    for (const entry of entries) {
      const key = JSON.stringify({ ...entry, share: entry.share === undefined });
      const row = this.#rows.get(key) ?? (entry.share === undefined ? this.#projectRow(entry) : this.#importRow(entry));
      const bar = row.querySelector("progress");
      if (bar && entry.share) bar.value = entry.share;
      rows.set(key, row);
    }
    if ([...rows.keys()].join() !== [...this.#rows.keys()].join())
      element("projects").replaceChildren(...rows.values());
    this.#rows = rows;
    element("listing").hidden = !entries.length;
  }

  /** @param {Entry} entry */
  #importRow(entry) {
    const row = fromTemplate("import-row");
    find("strong", HTMLElement, row).textContent = entry.title;
    if (entry.error)
      find("progress", HTMLElement, row).replaceWith(
        create("span", { className: "error", role: "alert" }, entry.error),
      );
    const button = find("button", HTMLButtonElement, row);
    button.textContent = entry.error ? "Dismiss" : "Cancel";
    button.onclick = () =>
      this.#uploads.delete(entry) ? this.#show() : this.#change("DELETE", `projects/${entry.id}`);
    return row;
  }

  /** @param {Entry} entry */
  #projectRow({ id, title, composer, facts, edited = 0 }) {
    const [row, name] = [fromTemplate("project-row"), title || "Untitled"];
    find("a", HTMLAnchorElement, row).href = `#${id}`;
    find("strong", HTMLElement, row).textContent = name;
    find("small", HTMLElement, row).textContent = [composer, facts].filter(Boolean).join(" · ");
    find("time", HTMLElement, row).textContent = new Date(1000 * edited).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    find(".rename", HTMLElement, row).onclick = async () => {
      const field = find("#new-title", HTMLInputElement);
      field.value = title;
      if (await agreed("rename"))
        this.#change("POST", `projects/${id}/edits`, [{ name: "set_heading", arguments: { title: field.value } }]);
    };
    find(".delete", HTMLElement, row).onclick = async () => {
      element("doomed").textContent = name;
      if (await agreed("confirm")) this.#change("DELETE", `projects/${id}`);
    };
    return row;
  }

  /** @type {(method: string, path: string, body?: unknown) => Promise<void>} */
  async #change(method, path, body) {
    await ask(method, path, body).catch(tell);
    await this.refresh();
  }
}

/** @param {string} id */
function fromTemplate(id) {
  return /** @type {HTMLElement} */ (find(`#${id}`, HTMLTemplateElement).content.children[0].cloneNode(true));
}

/**
 * Shows a dialog, and gives whether it was closed with its button of the value "yes".
 * @param {string} id
 */
function agreed(id) {
  const dialog = find(`#${id}`, HTMLDialogElement);
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector("input")?.select();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }),
  );
}
