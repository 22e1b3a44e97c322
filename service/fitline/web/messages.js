// Problems, notes and progress, and the way from a message to the option that settles it.

import { Problem } from "./api.js";
import { button, el, fill } from "./dom.js";
import { words } from "./numbers.js";

const MERELY_NEWS = ["aliased", "column_ignored", "column_renamed", "percentages", "rows_skipped"];
const UNFOLDED = 3;

/** Those of the `inputs` that a message tells its reader to set. Quoted data does not count. */
function remedies(text, inputs, option) {
  const advice = text.replace(/(?<!\w)(["']).*?\1(?!\w)/g, "");
  const named = (name) => new RegExp(`\\b(set|in) ${name}\\b|\\b${name}=`, "i").test(advice);
  return inputs.filter(({ name }) => name === option || named(name));
}

function reveal(input) {
  for (let fold = input; (fold = fold.parentElement.closest("details"));) fold.open = true;
  input.focus();
}

const shortcuts = (inputs) =>
  inputs.map((input) =>
    button(`Set ${words(input.name).toLowerCase()}`, () => reveal(input), ".link"),
  );

export function problem(error, inputs = [], ...actions) {
  if (!(error instanceof Problem)) reportError(error);
  const found = remedies(error.message, inputs, error.option);
  return el("p.problem", { role: "alert" }, el("span", error.message), shortcuts(found), actions);
}

/** Warnings first, and a long list's tail folded. */
export function notes(list, inputs = []) {
  const isNews = ({ code }) => MERELY_NEWS.includes(code);
  const item = (note) =>
    el(
      isNews(note) ? "li" : "li.warning",
      el("span", note.message),
      shortcuts(remedies(note.message, inputs)),
    );
  const items = list.toSorted((a, b) => isNews(a) - isNews(b)).map(item);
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
    if (label.textContent !== `${words(stage)}…`) label.textContent = `${words(stage)}…`;
    if (share > 0 && share < 1) meter.value = share;
    else meter.removeAttribute("value");
  };
}

/** Do `work`, and show in `place` why it failed if it does. */
export async function attempt(place, work, explain = problem) {
  try {
    return await work();
  } catch (error) {
    if (error.code !== "cancelled") fill(place, explain(error));
  }
}
