// The controls that act on a note or a refusal.
//
// A `form` is where they act. `takes(name)` says whether it has an option, `apply(change)` sets
// options and columns' roles and tries again, and `reveal(name)` leads to a field that it `has`.

import { CATEGORY, FEATURE, OUT, TREND } from "./columns.js";
import { button } from "./dom.js";
import { number, words } from "./numbers.js";
import { unquoted } from "./wording.js";

const MOST_CHOICES = 8;
const MOST_COLUMNS = 3;

const setting = (label, options) => ({ label, options });
const casting = (label, column, role) => column && { label, roles: { [column]: role } };
const leaveOut = ({ column }) => casting("Leave the column out", column, OUT);
const asCategory = ({ column }) => casting("Treat it as a category", column, CATEGORY);
const asBlanks = setting("Treat such cells as blank", { strays: "gap" });
// The textbook methods' own options would be refused with another method.
const CLEARED = {
  l1: "",
  l2: "",
  learning_rate: "",
  iterations: "",
  tolerance: "",
  max_degree: "",
};
const method = (label, name, others) => setting(label, { ...CLEARED, method: name, ...others });
const withoutEach = ({ column, columns = column ? [column] : [] }) =>
  columns.slice(0, MOST_COLUMNS).map((name) => casting(`Train without ${name}`, name, OUT));
const section = (choice) =>
  setting(choice === "all" ? "Read them all" : `Read table ${choice}`, { section: choice });
const automatic = method("Train with the automatic model", "auto", {
  scaling: "",
  intercept: "",
  encoding: "",
});
const straightLine = method("Train a straight line", "normal_equation", { degree: 1 });

/** By code. `options` are those of the model that a note is about. */
const REMEDIES = {
  ambiguous_date: () => [
    setting("The day is first", { day_first: true }),
    setting("The month is first", { day_first: false }),
  ],
  ambiguous_number: (item) => [
    setting("1,234.5", { decimal: "." }),
    setting("1.234,5", { decimal: "," }),
    leaveOut(item),
  ],
  not_a_number: (item) => [
    asCategory(item),
    asBlanks,
    setting("Use the number in such cells", { strays: "number" }),
    leaveOut(item),
  ],
  not_a_date: (item) => [asBlanks, leaveOut(item)],
  several_tables: ({ choices }) => choices.slice(0, MOST_CHOICES).map(section),
  section_chosen: ({ choices = [] }) => choices.slice(1, MOST_CHOICES).map(section),
  unit_removed: (item) => [asCategory(item)],
  column_ignored: ({ column, message }) => [
    /distinct text/.test(message) && casting("Train with it as a category", column, CATEGORY),
    /identifier/.test(message) && casting("Train with it", column, FEATURE),
    /time trend/.test(message) && casting("Train with a trend", column, TREND),
  ],
  suspected_gap_code: ({ value }) => [
    value != null && setting(`Treat ${value} as blank`, { missing_values: String(value) }),
    setting("It is a real value", { gap_codes: "keep" }),
  ],
  missing_value: () => [setting("Fill in blanks", { missing: "" })],
  invalid_weight: () => [setting("Train without weights", { weight: "" })],
  unused_option: ({ option }) => [setting("Clear it", { [option]: "" })],
  too_many_terms: (item) => [
    item.column && setting("Keep the 20 commonest levels", { max_levels: 20 }),
    leaveOut(item),
    !item.column && setting("Train a straight line", { degree: 1, max_degree: "" }),
  ],
  too_much_work: () => [setting("Take as many steps as needed", { iterations: "" })],
  diverged: ({ learning_rate: rate }) => [
    rate && setting(`Train with a rate of ${number(rate)}`, { learning_rate: rate }),
    setting("Choose the rate for me", { learning_rate: "" }),
  ],
  not_converged: () => [method("Train by least squares", "normal_equation")],
  unfinished: () => [setting("Train until it converges", { iterations: "", learning_rate: "" })],
  overfit: (_, options) => [
    options.degree > 1 && setting("Train with the degree chosen for me", { degree: "auto" }),
    options.method === "normal_equation" && method("Train with ridge", "ridge"),
    options.method === "auto" ? straightLine : automatic,
  ],
  no_better_than_mean: (_, options) => [options.method !== "auto" && automatic],
  collinearity: (note) => [method("Train with ridge", "ridge"), ...withoutEach(note)],
  coefficients_cancel: () => [automatic],
  aliased: withoutEach,
  possible_leak: withoutEach,
  outlier({ message }, options) {
    const value = unquoted(message).match(/ is (-?[\d.e+]+) in /)?.[1];
    return [
      value && setting(`Train with ${value} as a blank`, { missing_values: value }),
      options.method !== "auto" && automatic,
    ];
  },
};
// Fields that may help, though the text does not name them.
const FIELDS = {
  no_target: ["decimal", "delimiter", "header", "sheet"],
  missing_column: ["delimiter", "sheet"],
  unknown_column: ["weight", "terms"],
  outside_domain: ["transform", "terms"],
  sheet_chosen: ["sheet"],
  charset_guessed: ["charset"],
};

export function remedies(item, form, options = {}) {
  if (!form) return [];
  const fits = (change) =>
    change && (change.roles ? form.takesRoles : Object.keys(change.options).every(form.takes));
  const changes = (REMEDIES[item.code]?.(item, options) ?? []).filter(fits);
  const fields = namedFields(item).filter(form.has);
  return [
    changes.map((change) => button(change.label, () => form.apply(change), ".link")),
    fields.map((name) =>
      button(`Set ${words(name).toLowerCase()}`, () => form.reveal(name), ".link"),
    ),
  ];
}

/** The options that the service's text tells its reader to set. */
function namedFields({ code, option, detail, message }) {
  const advice = unquoted(detail ?? message ?? "");
  const named = [...advice.matchAll(/\b(?:set|in) (\w+)|\b(\w+)=/gi)].map((m) => m[1] ?? m[2]);
  return [...new Set([option, ...named, ...(FIELDS[code] ?? [])])];
}
