// A form made from a model's features, its prediction, and the same request as a command.

import { address, identity, latest, post } from "./api.js";
import { bar, button, card, el, fill, form } from "./dom.js";
import { inputField } from "./fields.js";
import { key } from "./key.js";
import { attempt, notes } from "./messages.js";
import { count, number } from "./numbers.js";

const LARGEST_SHOWN = 8;
const IN_VIEW = 8; // fields; a value that nobody can see must not count as known

/** The `reply` and its `query`: for a 95% interval, unless the model has too few rows for one. */
export async function predict(model, options, body, rest) {
  const ask = async (query) => ({ query, reply: await post("predict", query, body, rest) });
  const query = { ...identity(model), ...options };
  return ask({ ...query, interval: 0.95 }).catch((error) => {
    if (error.code === "no_interval") return ask(query);
    throw error;
  });
}

export function predictor(model, effects) {
  const place = el("div.stack");
  attempt(place, async () => {
    let { inputs } = model;
    if (inputs.length > IN_VIEW) inputs = byImportance(inputs, (await effects()).effects);
    const gappy = model.table.columns.filter(({ gaps }) => gaps > 0).map(({ name }) => name);
    const fields = inputs.map((input) => inputField(input, gappy.includes(input.name)));
    fill(place, calculator(model, fields));
  });
  const about = `From ${count(model.inputs.length, "feature")}. Leave blank what you do not know.`;
  return card("Predict", el("p.muted", about), place);
}

function byImportance(inputs, effects) {
  const order = [...effects.flatMap(({ features }) => features), ...inputs.map(({ name }) => name)];
  return inputs.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
}

function calculator(model, fields) {
  const [answer, more, next] = [el("div.answer", { role: "status" }), el("div.stack"), latest()];
  const [command, reasons] = [el("pre", { tabIndex: 0 }), el("div.reasons")];
  const [inView, folded] = [fields.slice(0, IN_VIEW), fields.slice(IN_VIEW)];

  // For these a blank would count as a gap of the kind that training saw, such as "no garage".
  const needed = folded.filter(({ needsValue }) => needsValue);

  async function ask() {
    const signal = next();
    for (const stale of [more, reasons, command]) stale.inert = true;
    if (!inputs.checkValidity()) return fill(answer, el("span.muted", "A value is incomplete."));
    const data = [Object.fromEntries(fields.map(({ name, value }) => [name, value()]))];
    const { query, reply } = await predict(model, { explain: true }, { data }, { signal });
    for (const fresh of [more, reasons, command]) fresh.inert = false;
    const blank = fields.filter(({ isBlank }) => isBlank()).length;
    const unknown = `${blank} of ${fields.length} values are blank, and were estimated.`;
    fill(answer, headline(model.target, reply), blank > 0 && el("small", unknown));
    fill(
      more,
      notes(reply.notes.filter(({ code }) => !["imputed", "unseen_level"].includes(code))),
    );
    fill(reasons, contributions(reply));
    fill(command, curl({ ...query, explain: null }, { data }));
  }

  const update = () => attempt(answer, ask, { keep: true });
  const suggest = () => {
    for (const field of [...inView, ...needed]) field.suggest();
    update();
  };
  const clear = () => {
    for (const field of fields) field.clear();
    update();
  };
  const grid = (some) =>
    el(
      "div.fields",
      some.map(({ node }) => node),
    );
  const why = `${needed.length} hold typical values, since in training a blank there meant something.`;
  const others = el(
    "details",
    el("summary", `${folded.length} that matter less`),
    needed.length > 0 && el("p", el("small", why)),
    grid(folded),
  );
  const buttons = [button("Clear all", clear, ".link"), button("Typical values", suggest, ".link")];
  const inputs = form(update, grid(inView), folded.length > 0 && others, el("p.actions", buttons));
  inputs.oninput = update;
  const copy = () => {
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent); // absent over plain HTTP, off loopback
  };
  suggest();
  return [
    inputs,
    answer,
    more,
    el("details", el("summary", "Why this number"), reasons),
    el("details", el("summary", "The same with curl"), command, button("Copy", copy)),
  ];
}

function headline(target, { predictions: [value], lower, upper }) {
  // Enough digits to tell the interval's ends apart, and no more.
  const needed = lower ? Math.ceil(Math.log10(Math.abs(value) / (upper[0] - lower[0]))) + 2 : 6;
  const spell = (each) => number(each, Math.min(6, Math.max(3, needed || 0)));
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
