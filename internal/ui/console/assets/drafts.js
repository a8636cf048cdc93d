// Keeps what is typed through Back, reload and a page's own refresh. It may be content, so the console holds it in
// memory, and the browser's history holds only a key.
"use strict";

/** @typedef {{key: string, value: string|boolean, label?: string}} Field */

/** @returns {HTMLInputElement[]} */
function postedFields() {
  return [...document.querySelectorAll("#live :is(input, select, textarea)[name]")].filter((field) => field.form?.getAttribute("method") === "post");
}

/** @param {HTMLInputElement} field @returns {boolean} */
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";

/** @param {HTMLInputElement} field @returns {string} */
const fieldKey = (field) => JSON.stringify([field.form.getAttribute("action"), field.name, isTicked(field) && field.value]);

/** A confirmation is given anew each time. @param {HTMLInputElement} field @returns {boolean} */
function isEdited(field) {
  if (field.type === "hidden" || field.type === "file" || field.name === "confirm") return false;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return isTicked(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

/** Returns the edited fields. They were typed about the dossier as it then was, so "seen" goes with them.
 * @returns {Field[]} */
function typedFields() {
  const all = postedFields();
  const forms = new Set(all.filter(isEdited).map((field) => field.form));
  return all.filter((field) => isEdited(field) || field.name === "seen" && forms.has(field.form)).map((field) => ({
    key: fieldKey(field),
    value: isTicked(field) ? field.checked : field.value,
    label: field.matches("textarea, input:not([type])") ? field.labels[0]?.firstChild.textContent ?? field.name : undefined,
  }));
}

const touched = new WeakSet();

/** @param {Field[]} typed */
function restoreFields(typed) {
  const present = Map.groupBy(postedFields(), fieldKey);
  for (const { key, value, label } of typed) {
    for (const field of present.get(key) ?? []) {
      if (touched.has(field) || field.disabled) continue;
      field[isTicked(field) ? "checked" : "value"] = value;
      field.closest("details")?.setAttribute("open", "");
      field.dispatchEvent(new Event("change", { bubbles: true }));
    }
    if (!present.has(key) && label && value) showLeftOver(label, value);
  }
}

/** @param {string} name @param {string} text */
function showLeftOver(name, text) {
  const label = document.createElement("label");
  label.append(name, Object.assign(document.createElement("textarea"), { readOnly: true, value: text }));
  const card = document.getElementById("typed");
  card.append(label);
  card.hidden = false;
}

const draftAddress = () => `${document.documentElement.dataset.base}draft?key=${history.state.draft}`;

// A browser finishes a request for a page that has gone only if the request is small.
const maxKeepalive = 30000;
let unsaved = false;
let saving = false;

async function saveDraft() {
  while (unsaved) {
    [unsaved, saving] = [false, true];
    const body = new URLSearchParams({ form_key: document.documentElement.dataset.formKey, fields: JSON.stringify(typedFields()) });
    await fetch(draftAddress(), { method: "POST", body, keepalive: String(body).length < maxKeepalive }).catch(() => {});
  }
  saving = false;
}

addEventListener("input", (event) => {
  if (event.target.form?.getAttribute("method") !== "post") return;
  touched.add(event.target);
  if (!history.state?.draft) history.replaceState({ draft: crypto.randomUUID() }, "");
  unsaved = true;
  if (!saving) saveDraft();
});
for (const name of ["submit", "beforeunload"]) addEventListener(name, saveDraft);

addEventListener("DOMContentLoaded", async () => {
  if (!history.state?.draft || !document.getElementById("live")) return;
  const kept = await fetch(draftAddress()).then((response) => (response.ok ? response.text() : ""), () => "");
  if (kept) restoreFields(JSON.parse(kept));
});
