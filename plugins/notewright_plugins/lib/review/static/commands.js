// One table ties each action to its buttons, its keys and its line in the list of shortcuts.

import { create, element } from "./dom.js";

/**
 * @typedef {object} Command A button runs it if its `data-command` is the command's name.
 * @property {string} label
 * @property {(event: Event) => unknown} run
 * @property {string[]} [keys] such as "d", "Shift+ArrowUp" or "Ctrl+z", where Ctrl stands for ⌘ too
 * @property {boolean} [repeats] while its key is held
 * @property {boolean} [timed] its button acts when it is pressed, and not when it is let go
 * @property {() => unknown} [enabled]
 * @property {() => boolean} [pressed]
 */

const IS_APPLE = /Mac|iP/.test(navigator.platform);
const KEY_NAMES = { Space: "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** @param {KeyboardEvent} event */
function keyOf({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const name = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
  // A sign is the same however it is typed, and many keyboards need Shift or AltGr for one.
  if (/^[^a-z]$/.test(name) && (altKey || !(ctrlKey || metaKey))) return name;
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${name}`;
}

/** @param {string} key */
function shown(key) {
  const named = Object.entries(KEY_NAMES).reduce((text, [name, sign]) => text.replace(name, sign), key);
  return named.replace(/\b[a-z]$/, (letter) => letter.toUpperCase()).replace("Ctrl+", IS_APPLE ? "⌘" : "Ctrl+");
}

export class Commands {
  /** @type {Map<string, Command>} */
  #all = new Map();
  /** @type {[HTMLButtonElement, Command][]} */
  #buttons = [];

  /** @param {() => boolean} active whether the keys apply at all */
  constructor(active) {
    /** @param {KeyboardEvent} event */
    const match = (event) => {
      const { target } = event;
      const typing = target instanceof Element && target.matches("input:not([type=range]), textarea, dialog[open] *");
      const choosing =
        target instanceof Element &&
        target.matches("select, input, [role=separator]") &&
        /^(Arrow|Home|End)/.test(event.key);
      const opening = target instanceof HTMLSelectElement && event.key === " ";
      if (typing || choosing || opening || !active()) return [];
      return [...this.#all.values()].filter((command) => command.keys?.includes(keyOf(event)));
    };
    addEventListener("keydown", (event) => {
      const matching = match(event);
      if (matching.length) event.preventDefault();
      // Of two with one key, the later takes it whenever it applies.
      const command = matching.findLast((one) => !one.enabled || one.enabled());
      if (command && (command.repeats || !event.repeat)) command.run(event);
    });
    // Or Space would also press the button that has the focus, which Enter does.
    addEventListener("keyup", (event) => event.key === " " && match(event).length && event.preventDefault());
  }

  /**
   * @param {string} heading in the list of shortcuts
   * @param {Record<string, Command>} commands
   */
  add(heading, commands) {
    const list = create("dl", {});
    for (const [name, command] of Object.entries(commands)) {
      const { label, keys } = command;
      this.#all.set(name, command);
      if (keys) list.append(create("dt", {}, label), create("dd", {}, create("kbd", {}, shown(keys[0]))));
      for (const button of document.querySelectorAll(`button[data-command="${name}"]`)) {
        if (!(button instanceof HTMLButtonElement)) continue;
        button.title = keys ? `${label} (${shown(keys[0])})` : label;
        button.ariaLabel = /\p{L}/u.test(button.textContent) ? button.textContent.trim() : label;
        // A click by the keyboard has no `detail`.
        button.onclick = (event) => (command.timed && event.detail) || command.run(event);
        if (command.timed) button.onpointerdown = command.run;
        this.#buttons.push([button, command]);
      }
    }
    if (list.children.length) element("shortcuts").append(create("section", {}, create("h3", {}, heading), list));
  }

  showStates() {
    for (const [button, { enabled, pressed }] of this.#buttons) {
      if (enabled) button.disabled = !enabled();
      if (pressed) button.ariaPressed = String(pressed());
    }
  }
}
