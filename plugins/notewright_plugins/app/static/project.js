// The open project. Edits go to the server in order, and those of notes show before it has answered.

import { Piece } from "../../lib/review/static/piece.js";
import { ask } from "./api.js";
import { tell } from "./messages.js";

/** @import { Note, PieceData } from "../../lib/review/static/piece.js" */
/** @typedef {PieceData & {facts: string, refused: string[], warnings: string[], revision: string, undo: string | null, redo: string | null}} State */
/** @typedef {{name: string, arguments: object, continued: boolean, start: number}} Edit */

const tabs = new BroadcastChannel("notewright");

/** Its events are "piece", when that has changed, and "saving", when `busy` or `failed` has. */
export class Project extends EventTarget {
  busy = false;
  failed = false;
  /** @type {Edit[]} */
  #waiting = [];
  #due = false;
  #settled = Promise.resolve();

  /**
   * @param {string} id
   * @param {State} state
   */
  constructor(id, state) {
    super();
    this.id = id;
    /** As it was last saved. */
    this.state = state;
    this.piece = new Piece(state);
    tabs.onmessage = ({ data }) => data === this.id && this.#send();
    // The file may have been changed by hand, or through another server.
    addEventListener("focus", () => this.id && this.#send());
    addEventListener("pagehide", () => this.#waiting.length && this.#post(this.#waiting.splice(0), true));
  }

  /** @type {(id: string, state: State) => void} */
  open(id, state) {
    Object.assign(this, { id, state, piece: new Piece(state), failed: false });
    this.dispatchEvent(new Event("saving"));
  }

  /** Resolves when every edit so far is saved or refused. */
  settled() {
    return this.#settled;
  }

  async close() {
    await this.#settled;
    this.id = "";
  }

  /**
   * @param {string} name one of `notewright.edits`, "undo" or "redo"
   * @param {object} values its arguments
   * @param {object} [how]
   * @param {Note[]} [how.notes] all the notes, as they will be
   * @param {boolean} [how.continued] it is undone together with the one before
   * @param {boolean} [how.supersedes] the one before need not be sent, if it is of this kind
   */
  edit(name, values = {}, { notes, continued = false, supersedes = false } = {}) {
    const superseded = supersedes && this.#waiting.at(-1)?.name === name ? this.#waiting.pop() : undefined;
    this.#waiting.push({
      name,
      arguments: values,
      start: this.piece.data.start,
      continued: superseded?.continued ?? continued,
    });
    if (notes) this.#show(new Piece(this.piece.data, notes));
    this.#send();
  }

  /** Also fetches the state where nothing is waiting. */
  #send() {
    if (!this.#due) this.#settled = this.#settled.then(() => this.#exchange());
    this.#due = true;
  }

  async #exchange() {
    const edits = this.#waiting.splice(0);
    this.#due = false;
    if (!this.id) return;
    if (edits.length) this.#report(true, this.failed);
    const [before, optimistic] = [this.state, this.piece];
    let failed = this.failed && !edits.length;
    try {
      this.state = await this.#post(edits, false);
      for (const cause of this.state.refused) tell(new Error(cause));
    } catch (error) {
      tell(error);
      failed = true;
      this.state = await this.#post([], false).catch(() => before);
    }
    if (edits.length) tabs.postMessage(this.id);
    if (this.#waiting.length) return;
    if (edits.length || this.state.revision !== before.revision || this.piece !== optimistic)
      this.#show(new Piece(this.state));
    this.#report(false, failed);
  }

  /** @type {(edits: Edit[], keepalive: boolean) => Promise<State>} */
  #post(edits, keepalive) {
    return ask("POST", `projects/${this.id}/edits`, edits, { keepalive });
  }

  /** @param {Piece} piece */
  #show(piece) {
    this.piece = piece;
    this.dispatchEvent(new Event("piece"));
  }

  /** @type {(busy: boolean, failed: boolean) => void} */
  #report(busy, failed) {
    Object.assign(this, { busy, failed });
    this.dispatchEvent(new Event("saving"));
  }
}
