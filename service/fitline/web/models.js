// The stored models: the list in the header, and one version's description.

import { get } from "./api.js";
import { $, el, fill } from "./dom.js";

const select = $("#models");
let names = [];

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

/** Ask the service afresh, since others may train and delete too. */
export async function listModels() {
  const found = [];
  for (let offset = 0; offset !== null;) {
    const page = await get("models", { offset, limit: 1000 });
    found.push(...page.models.map(({ model }) => model));
    offset = page.next;
  }
  if (found.join() !== names.join()) {
    names = found;
    const shown = select.value;
    const prompt = el("option", { value: "", disabled: true }, "Models…");
    const options = names.map((name) => new Option(name));
    fill(select, prompt, options).hidden = !names.length;
    markShown(shown);
  }
  return names;
}

export function markShown(name) {
  select.value = names.includes(name) ? name : "";
}

/** The version asked for, or else the live one, or else the newest. */
export async function describe(name, version) {
  if (!version) {
    const history = await get(`${modelPath(name)}/versions`);
    version = history.version ?? history.versions.at(-1).version;
  }
  return get(modelPath(name), { version });
}
