// The engraved score. Only the lines near the window are fetched and kept, however long the piece.

import { element } from "../../lib/review/static/dom.js";
import { letterOf, spellingsOf } from "../../lib/review/static/names.js";
import { bisect, least } from "../../lib/review/static/numbers.js";
import { EARLY_SECONDS } from "../../lib/review/static/piece.js";
import { ask } from "./api.js";
import { breakLines, centreOf, Line } from "./lines.js";

/** @import { Note } from "../../lib/review/static/piece.js" */
/** @import { NoteEdits } from "./notes.js" */

const PIXELS_PER_UNIT = 0.4;
const [FETCHED_MARGIN, KEPT_MARGIN] = [500, 2000];
const MOST_LINES_AT_ONCE = 6;
const EXACT_AFTER_MS = 1200;

export class Score {
  /** @type {Line[]} */
  #lines = [];
  /** @type {number[]} */
  #starts = [];
  /** @type {Line | undefined} */
  #current;
  #fetching = false;
  #exactTimer = 0;

  /** @param {NoteEdits} edits */
  constructor(edits) {
    const { viewer, project } = edits;
    this.edits = edits;
    this.viewer = viewer;
    this.project = project;
    this.pane = element("score-pane");
    this.sheet = element("lines");
    this.pane.onscroll = () => this.#fetch(false);
    this.sheet.onclick = (event) => this.#click(event);
    new ResizeObserver(() => {
      this.#layOut();
      this.#reveal(this.#lineAt(viewer.here), "instant");
    }).observe(this.pane);
    project.addEventListener("saving", () => project.busy || this.#layOut());
    viewer.addEventListener("change", () => this.#lines.map((line) => this.#mark(line)));
    viewer.addEventListener("seek", () => this.#reveal(this.#lineAt(viewer.here), "instant"));
    viewer.addEventListener("frame", () => this.#showCursor());
    const unwritten = viewer.spellingOf;
    viewer.spellingOf = (note) => note.spelling ?? this.#spellingOf(note) ?? unwritten(note);
  }

  /** Before another project is shown. */
  clear() {
    this.#lines = [];
    this.sheet.replaceChildren();
  }

  #layOut() {
    const width = this.sheet.clientWidth;
    if (!width) return;
    const spans = breakLines(this.project.piece, width);
    for (const line of this.#lines.splice(spans.length)) line.element.remove();
    for (const [index, span] of spans.entries()) {
      const line = this.#lines.at(index) ?? new Line();
      if (!line.element.isConnected) this.sheet.append(line.element);
      this.#lines[index] = Object.assign(line, span);
      line.forgetPlaces();
    }
    this.#starts = spans.map((span) => span.start);
    this.#fetch(false);
  }

  /** @param {Line} line */
  #stamp(line) {
    return [this.project.state.revision, line.start, line.end, line.width].join();
  }

  /** @param {number} margin in pixels, above and below the window */
  #within(margin) {
    const [top, bottom] = [this.pane.scrollTop - margin, this.pane.scrollTop + this.pane.clientHeight + margin];
    return this.#lines.filter(
      ({ element }) => element.offsetTop < bottom && element.offsetTop + element.offsetHeight > top,
    );
  }

  /**
   * The next lines to fetch: some that follow one another, and those in sight first.
   * @param {boolean} exact whether drafts count as stale
   */
  #due(exact) {
    /** @param {Line} line */
    const stale = (line) => line.drawn !== this.#stamp(line) || (exact && line.draft);
    const lines = [this.#within(0), this.#within(FETCHED_MARGIN)].find((some) => some.some(stale)) ?? [];
    const run = lines.slice(Math.max(lines.findIndex(stale), 0)).slice(0, MOST_LINES_AT_ONCE);
    const stop = run.findIndex((line) => !stale(line) || line.width !== run[0].width);
    return stop < 0 ? run : run.slice(0, stop);
  }

  /**
   * After an edit of a long piece the server sends drafts. The exact lines are fetched once the user pauses.
   * @param {boolean} exact
   */
  async #fetch(exact) {
    if (this.#fetching) return;
    this.#fetching = true;
    clearTimeout(this.#exactTimer);
    try {
      const { revision } = this.project.state;
      const ready = () => this.project.id && !this.project.busy && this.sheet.clientWidth;
      for (let lines = this.#due(exact); lines.length && ready(); lines = this.#due(exact)) {
        exact &&= revision === this.project.state.revision;
        await this.#draw(lines, exact);
      }
      element("score-fault").textContent = "";
    } catch (error) {
      element("score-fault").textContent = error instanceof Error ? error.message : "";
    }
    this.#fetching = false;
    const kept = new Set(this.#within(KEPT_MARGIN));
    for (const line of this.#lines.filter((one) => one.drawn && !kept.has(one)))
      Object.assign(line, { drawn: "", draft: false }).show(null);
    if (!exact && this.#lines.some((line) => line.draft))
      this.#exactTimer = setTimeout(() => this.#fetch(true), EXACT_AFTER_MS);
  }

  /** @type {(lines: Line[], exact: boolean) => Promise<void>} */
  async #draw(lines, exact) {
    const stamps = lines.map((line) => this.#stamp(line));
    const edges = [lines[0].start, ...lines.map((line) => line.end)];
    const width = Math.max(Math.round(lines[0].width / PIXELS_PER_UNIT), 500);
    const answer = await ask("POST", `projects/${this.project.id}/lines`, { edges, width, exact });
    for (const [index, line] of lines.entries()) {
      // One to a frame, so that playback and scrolling do not stutter.
      if (index) await new Promise((resume) => setTimeout(resume, 16));
      if (stamps[index] !== this.#stamp(line)) continue;
      Object.assign(line, { drawn: stamps[index], draft: answer.draft }).show(answer.lines[index]);
      line.element.dataset.revision = answer.revision;
      this.#mark(line);
    }
    this.viewer.refresh(...(this.viewer.selection.size ? /** @type {const} */ (["controls"]) : []));
  }

  /** @param {Line} line */
  #mark(line) {
    const { piece, selection } = this.viewer;
    for (const { id, element } of line.heads) {
      const note = piece.byId.get(id);
      element.classList.toggle("selected", selection.has(id));
      element.classList.toggle("doubtful", note !== undefined && piece.isDoubtful(note));
    }
  }

  /** @type {(time: number) => Line | undefined} */
  #lineAt(time) {
    return this.#lines[Math.max(bisect(this.#starts, time + EARLY_SECONDS) - 1, 0)];
  }

  /** @param {Note} note */
  #spellingOf(note) {
    const head = this.#lineAt(note.onset)?.heads.find(({ id }) => id === note.id);
    const letter = head?.element.getAttribute("data-pname")?.toUpperCase();
    return spellingsOf(note.pitch).find((spelling) => letterOf(spelling) === letter);
  }

  /** @type {(line: Line | undefined, behavior: ScrollBehavior) => void} */
  #reveal(line, behavior) {
    if (!line) return;
    const { offsetTop, offsetHeight } = line.element;
    const { scrollTop, clientHeight } = this.pane;
    // A player reads ahead, so in playback the next line must be in sight too.
    const bottom = offsetTop + offsetHeight * (this.viewer.player.playing ? 2 : 1);
    if (offsetTop < scrollTop || bottom > scrollTop + clientHeight)
      this.pane.scrollTo({ top: offsetTop - 8, behavior });
  }

  #showCursor() {
    const { piece, player } = this.viewer;
    const line = this.#lineAt(player.position);
    if (line !== this.#current && player.playing) this.#reveal(line, "smooth");
    this.#current = line;
    const place = this.sheet.clientWidth ? line?.cursorAt(piece, player.position) : null;
    const { style } = element("score-cursor");
    style.visibility = place ? "" : "hidden";
    if (!line || !place) return;
    const { offsetLeft, offsetTop } = line.element;
    style.transform = `translate(${offsetLeft + place.x}px, ${offsetTop + place.top - 12}px) scaleY(${place.height + 24})`;
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const { viewer } = this;
    const line = this.#lines.find(({ element }) => event.target instanceof Node && element.contains(event.target));
    if (!line) return;
    const reach = matchMedia("(pointer: coarse)").matches ? 18 : 11;
    const head = least(
      line.heads,
      ({ element }) => {
        const { x, y } = centreOf(element);
        return Math.hypot(x - event.clientX, y - event.clientY);
      },
      reach,
    );
    const note = head && viewer.piece.byId.get(head.id);
    if (note) viewer.pick(note, this.edits.several || event.shiftKey || event.ctrlKey || event.metaKey);
    else viewer.seek(line.timeAt(viewer.piece, event.clientX - line.element.getBoundingClientRect().left));
  }
}
