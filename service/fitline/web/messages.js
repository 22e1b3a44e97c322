// Showing problems, notes and progress.

import { Problem } from "./api.js";
import { button, el, fill } from "./dom.js";
import { askForKey, onNewKey } from "./key.js";
import { remedies } from "./remedies.js";
import { say } from "./wording.js";

const MERELY_NEWS = ["aliased", "column_ignored", "column_renamed", "percentages", "rows_skipped"];
const UNFOLDED = 3;

export const isWarning = ({ code }) => !MERELY_NEWS.includes(code);

/** `form` takes its remedies, and `retry` does again what failed. */
export function problem(error, form, retry) {
  if (!(error instanceof Problem)) {
    reportError(error);
    error = new Problem({ detail: "Something went wrong in this page. Reload it." });
  }
  const node = el("p.problem", { role: "alert" }, el("span", say(error)), remedies(error, form));
  if (retry && error.needsKey) {
    node.append(button("Enter a key", () => askForKey("Enter the key to use."), ".link"));
    onNewKey(() => node.isConnected && retry());
  } else if (retry && error.isOutage) {
    node.append(button("Try again", retry, ".link"));
  }
  return node;
}

/** Warnings first, and a long list's tail folded. `options` are those of the notes' model. */
export function notes(list, form, options) {
  const item = (note) =>
    el(isWarning(note) ? "li.warning" : "li", el("span", say(note)), remedies(note, form, options));
  const items = list.toSorted((a, b) => isWarning(b) - isWarning(a)).map(item);
  const tail = items.length > UNFOLDED + 1 ? items.splice(UNFOLDED) : [];
  const more = el("details", el("summary", `${tail.length} more notes`), el("ul", tail));
  return items.length > 0 && el("div.notes", el("ul", items), tail.length > 0 && more);
}

/** Show a progress bar in `place`, and return the function that moves it. */
export function progress(place, stage, ...actions) {
  const label = el("span", { role: "status" }, `${stage}…`);
  const meter = el("progress", { ariaLabel: "Progress" });
  fill(place, el("div.progress", label, actions, meter));
  return (stage, share) => {
    if (label.textContent !== `${stage}…`) label.textContent = `${stage}…`;
    if (share > 0 && share < 1) meter.value = share;
    else meter.removeAttribute("value");
  };
}

/** Do `work`, and show in `place` why it failed if it does. Unless told to `keep` what is there,
 * it first empties the place. */
export async function attempt(place, work, { form, keep } = {}) {
  if (!keep) fill(place);
  try {
    return await work();
  } catch (error) {
    const retry = () => attempt(place, work, { form, keep });
    if (error.code !== "cancelled") fill(place, problem(error, form, retry));
  }
}
