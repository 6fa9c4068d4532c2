// What the page tells the user, and hands to them.

import { create, element } from "../../lib/review/static/dom.js";

const SHOWN_MS = 9000;

/** @param {unknown} message text, or an error */
export function tell(message) {
  const text = message instanceof Error ? message.message : String(message);
  const messages = element("messages");
  if ([...messages.children].some((shown) => shown.textContent === text)) return;
  const shown = create("p", { className: message instanceof Error ? "error" : "" }, text);
  shown.onclick = () => shown.remove();
  messages.append(shown);
  setTimeout(() => shown.remove(), SHOWN_MS);
}

/** @type {(file: Blob, name: string) => void} */
export function download(file, name) {
  const link = create("a", { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
