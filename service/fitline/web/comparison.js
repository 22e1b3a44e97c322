// How two versions of a model differ.

import { table } from "./dom.js";
import { count, number, root, words } from "./numbers.js";
import { METHODS } from "./wording.js";

const FEW = 3; // names to list before counting them
// The features say what these did, and the rest follow from the method unless they were asked for.
const UNSAID = ["like", "features", "ignore", "encoding", "tolerance"];

function spell(name, value) {
  if (name === "method") return METHODS[value];
  if (Array.isArray(value)) return value.join(", ") || "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return number(value, 3);
  return value ?? "none";
}

const listed = (names) => (names.length > FEW ? count(names.length, "column") : names.join(", "));
const lacking = (one, other) => one.features.filter((name) => !other.features.includes(name));

function differingOptions(one, other) {
  const differs = (name) => spell(name, one.options[name]) !== spell(name, other.options[name]);
  return Object.keys(one.options).filter((name) => !UNSAID.includes(name) && differs(name));
}

/** In a few words, what a version changed from an earlier one. */
export function changes(before, after) {
  const [added, removed] = [lacking(after, before), lacking(before, after)];
  const rows = after.rows.used - before.rows.used;
  const option = (name) => {
    const value = after.options[name];
    if (name === "method") return METHODS[value];
    const isLong = Array.isArray(value) && value.length > FEW;
    return `${words(name).toLowerCase()} ${isLong ? `(${value.length})` : spell(name, value)}`;
  };
  const found = [
    ...differingOptions(after, before).map(option),
    added.length && `with ${listed(added)}`,
    removed.length && `without ${listed(removed)}`,
    rows && count(Math.abs(rows), rows > 0 ? "more row" : "fewer row"),
  ].filter(Boolean);
  if (found.length) return found.join(" · ");
  return before.train.mse === after.train.mse ? "The same again" : "Other rows";
}

/** Two versions side by side: their errors, and then whatever differs. */
export function comparison(one, other) {
  const row = (name, cell) => [name, cell(one, other), cell(other, one)];
  const terms = new Set([...Object.keys(one.coefficients), ...Object.keys(other.coefficients)]);
  const coefficient = (model, term) =>
    number(Object.hasOwn(model.coefficients, term) ? model.coefficients[term] : null);
  const rows = [
    row("Test RMSE", ({ test }) => number(test?.rmse)),
    row("Cross-validated RMSE", (model) => number(root(model.cross_validation?.mse))),
    row("Train RMSE", ({ train }) => number(train.rmse)),
    row("Rows", (model) => number(model.rows.used)),
    ...differingOptions(one, other).map((name) =>
      row(words(name), ({ options }) => spell(name, options[name])),
    ),
    row("Features of its own", (model, rival) => lacking(model, rival).join(", ") || "none"),
    row("intercept", ({ intercept }) => number(intercept)),
    ...[...terms].map((term) => row(term, (model) => coefficient(model, term))),
  ];
  return table("Comparison", ["", `v${one.version}`, `v${other.version}`], rows);
}
