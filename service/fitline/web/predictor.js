// A form made from a model's features, its prediction, and the same request as a command.

import { address, identity, latest, post } from "./api.js";
import { bar, button, card, el, fill, form } from "./dom.js";
import { key } from "./key.js";
import { attempt, notes } from "./messages.js";
import { count, day, number } from "./numbers.js";

const LARGEST_SHOWN = 8;

/** The `reply` and its `query`: for a 95% interval, unless the model has too few rows for one. */
export async function predict(model, options, body, rest) {
  const ask = async (query) => ({ query, reply: await post("predict", query, body, rest) });
  const query = { ...identity(model), ...options };
  return ask({ ...query, interval: 0.95 }).catch((error) => {
    if (error.code === "no_interval") return ask(query);
    throw error;
  });
}

export function predictor(model) {
  const [answer, more, next] = [el("div.answer", { role: "status" }), el("div.stack"), latest()];
  const [command, reasons] = [el("pre", { tabIndex: 0 }), el("div.reasons")];
  const fields = model.inputs.map(field);
  const update = () =>
    attempt(answer, async () => {
      const signal = next();
      for (const stale of [more, reasons, command]) stale.inert = true;
      if (!inputs.checkValidity()) return fill(answer, el("span.muted", "A value is incomplete."));
      const data = [Object.fromEntries(fields.map(({ name, value }) => [name, value()]))];
      const { query, reply } = await predict(model, { explain: true }, { data }, { signal });
      for (const fresh of [more, reasons, command]) fresh.inert = false;
      fill(answer, headline(model.target, reply));
      fill(more, notes(reply.notes));
      fill(reasons, contributions(reply));
      fill(command, curl({ ...query, explain: null }, { data }));
    });
  const inputs = form(
    update,
    el(
      "div.fields",
      fields.map(({ node }) => node),
    ),
  );
  inputs.oninput = update;
  const copy = () => {
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent); // absent over plain HTTP, off loopback
  };
  update();
  return card(
    "Predict",
    el("p.muted", `From ${count(fields.length, "feature")}. Leave blank what you do not know.`),
    inputs,
    answer,
    more,
    el("details", el("summary", "Why this number"), reasons),
    el("details", el("summary", "The same with curl"), command, button("Copy", copy)),
  );
}

function field({ name, kind, low, high, mean, levels }) {
  const spell = kind === "date" ? day : number;
  const input =
    kind === "category" ?
      el(
        "select",
        levels.map((l) => new Option(l, l)),
        new Option("(unknown)", ""),
      )
    : kind === "date" ? el("input", { type: "date", value: day(mean) })
    : el("input", { type: "number", step: "any", value: typical(low, high, mean) });
  input.ariaLabel = name;
  const seen = levels ? count(levels.length, "level") : `${spell(low)} to ${spell(high)}`;
  const value = () =>
    input.value === "" ? null
    : kind === "number" ? +input.value
    : input.value;
  return { name, value, node: el("label", name, input, el("small", seen)) };
}

/** The mean, to no more digits than the range warrants. */
function typical(low, high, mean) {
  if (low === high) return low;
  if (Number.isInteger(low) && Number.isInteger(high)) return Math.round(mean);
  return +mean.toFixed(Math.min(100, Math.max(0, 1 - Math.floor(Math.log10((high - low) / 2)))));
}

function headline(target, { predictions: [value], lower, upper }) {
  // Enough digits to tell the interval's ends apart, and no more.
  const needed = lower ? Math.ceil(Math.log10(Math.abs(value) / (upper[0] - lower[0]))) + 2 : 6;
  const spell = (each) => number(each, Math.min(10, Math.max(3, needed || 0)));
  const interval =
    lower ?
      `95% interval: ${spell(lower[0])} to ${spell(upper[0])}`
    : "Too few rows for an interval";
  return [el("span.muted", target), el("strong", spell(value)), el("span", interval)];
}

function contributions({ baseline, contributions }) {
  const parts = Object.entries(contributions).map(([name, [share]]) => [name, share]);
  parts.sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rest = parts.splice(LARGEST_SHOWN);
  if (rest.length) parts.push([`${rest.length} more`, rest.reduce((sum, [, x]) => sum + x, 0)]);
  const largest = Math.max(...parts.map(([, share]) => Math.abs(share)));
  const line = ([name, share]) => [
    el("span", name),
    bar(Math.abs(share) / largest, share < 0 ? ".test" : ".train"),
    el("span", share > 0 && "+", number(share)),
  ];
  return [
    el("span.muted", "The average"),
    el("span"),
    el("span", number(baseline)),
    parts.map(line),
  ];
}

function curl(query, body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(address("predict", query))}`,
    key() && '-H "Authorization: Bearer $FITLINE_API_KEY"',
    `-d ${quoted(JSON.stringify(body))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
