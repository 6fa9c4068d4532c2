// The dialog that writes the project in any format. It offers the options that the format has.

import { element, find } from "../../lib/review/static/dom.js";
import { request } from "./api.js";
import { download } from "./messages.js";

/** @import { Project } from "./project.js" */

/**
 * Gives the function that opens it.
 * @param {Project} project
 */
export function connectExport(project) {
  const [dialog, form] = [find("#export", HTMLDialogElement), find("#export-form", HTMLFormElement)];
  const submit = find("button.primary", HTMLButtonElement, form);
  const fields = [...form.querySelectorAll("[data-option]")].map((label) => ({
    label: /** @type {HTMLElement} */ (label),
    field: /** @type {HTMLInputElement | HTMLSelectElement} */ (label.querySelector("input, select")),
  }));
  const chosen = () => find("[name=format]:checked", HTMLInputElement, form);
  const [title, composer] = ["title", "composer"].map((name) => find(`[name=${name}]`, HTMLInputElement, form));

  function showOptions() {
    // A project file is the user's own copy, so it stays in its key.
    const taken = [
      ...(chosen().value === "json" ? [] : ["transpose"]),
      ...(chosen().dataset.options?.split(" ") ?? []),
    ];
    const transposed = find("[name=transpose]", HTMLSelectElement, form).value !== "0";
    for (const { label, field } of fields)
      label.hidden = !taken.includes(field.name) || (transposed && field.name === "recording");
  }

  /** Only those that the user has changed, so that the rest are the command line's defaults. */
  function options() {
    const given = fields.flatMap(({ label, field }) => {
      const ticked = field instanceof HTMLInputElement && field.type === "checkbox";
      const value = ticked ? field.checked : field.value;
      return label.hidden || value === (ticked ? field.defaultChecked : label.dataset.option)
        ? []
        : [[field.name, value]];
    });
    return Object.fromEntries(given);
  }

  if (/-(US|CA|MX|PH)\b/.test(navigator.language)) find("[name=paper]", HTMLSelectElement, form).value = "letter";
  form.onchange = showOptions;
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    element("export-fault").textContent = "";
    try {
      project.edit("set_heading", { title: title.value, composer: composer.value });
      await project.settled();
      const response = await request("POST", `projects/${project.id}/export`, {
        format: chosen().value,
        options: options(),
      });
      const semitones = Number(options().transpose ?? 0);
      const key = semitones ? ` (${semitones > 0 ? "+" : ""}${semitones})` : "";
      download(await response.blob(), (title.value.trim() || "Untitled") + key + response.headers.get("X-Suffix"));
      dialog.close();
    } catch (error) {
      element("export-fault").textContent = error instanceof Error ? error.message : "";
    }
    submit.disabled = false;
  };
  return async () => {
    await project.settled();
    title.value = project.state.title;
    composer.value = project.state.composer;
    element("export-fault").textContent = "";
    showOptions();
    dialog.showModal();
    chosen().focus();
  };
}
