// Notes and refusals in the page's own words. The service writes for programmers, so of its text
// the page keeps only what says what happened.

import { number, words } from "./numbers.js";

export const METHODS = {
  auto: "Automatic",
  normal_equation: "Least squares",
  ridge: "Ridge",
  lasso: "Lasso",
  gradient_descent: "Gradient descent",
};
export const NAME_RULE =
  "A name starts with a letter or digit, and has up to 64 letters, digits, dots, hyphens and " +
  "underscores, with no spaces or accents.";

/** What a scored row's note means, short enough for a cell. */
export const ROW_WARNINGS = {
  extrapolation: "unlike the training rows",
  unseen_level: "a category not seen in training",
  imputed: "a blank was estimated",
  below_zero: "below zero though the target never was",
  totals_row: "looks like a total",
};

const ASK = "Whoever runs the service can";
const SAYINGS = {
  unauthorized: "This needs a key.",
  forbidden: ({ detail }) =>
    detail.includes("only read") ? "This key may only read and predict." : cause(detail),
  no_answer: ({ detail }) => detail,
  busy: "The service is busy.",
  upload_stalled: "The upload was cut short, so nothing was stored.",
  job_not_found: "The service no longer knows of this training. See the model's versions.",
  missing_extra: `This service was installed without that format. ${ASK} add it.`,
  too_large: `This file is larger than the service takes. ${ASK} raise its limit.`,
  empty_table: "This file has no rows.",
  no_target: "No column holds numbers, or yes and no, so there is nothing to predict.",
  no_features: "No column is left to predict from. Give at least one a use.",
  missing_column: ({ column, detail }) =>
    column ? `The model needs a column “${column}”, which this file lacks.` : cause(detail),
  missing_value: ({ column }) => `“${column}” has a blank, and Missing is set to refuse them.`,
  unused_option: ({ option }) => `“${words(option)}” has no use with the other settings.`,
  invalid_option({ option, detail }) {
    if (option === "model") return NAME_RULE;
    const reason = detail.match(/is not valid: (?:Input )?(.*?)(; or:|\. )/)?.[1];
    return reason ? `“${words(option)}”: ${reason}.` : cause(detail);
  },
  too_many_terms: "With these columns and settings, the model would be too large to fit.",
  too_much_work: "That is more steps of gradient descent than the service allows.",
  not_converged: "Gradient descent ran out of steps before it reached the best fit.",
  unfinished: "Gradient descent stopped before the best fit, so the error could still fall.",
  no_better_than_mean: "On rows it had not seen, it does no better than always guessing the mean.",
  coefficients_cancel:
    "The coefficients are huge and cancel out, so do not copy them into a formula. " +
    "Predictions and exports are not affected.",
  unweighted: "This table has no weights, so every row counts the same.",
  charset_guessed: "The file's text encoding had to be guessed. Check that names look right.",
};
// A CSV reply has only the codes of its notes on reading.
const BARE_NOTES = {
  rows_skipped: "Some lines of the file are not data, and got no prediction.",
  strays: "Some cells held no plain number.",
  hidden_rows: "The sheet's hidden rows were read too.",
  totals_row: "A row looks like a total. It was scored like any other.",
  levels_merged: "Spellings that differ only in case or spaces were read as one.",
  column_renamed: "Several columns have the same name, and were numbered.",
};

const QUOTED = /(?<!\w)(["']).*?\1(?!\w)/g;
const FOR_PROGRAMMERS =
  /\w=|[a-z]_[a-z]|\s\/\w|\b(curl|pip|body|POST|GET|PUT|[Ss]et \w+|in features|categorical|option)\b/;

/** The text without the user's own names and values, which must not be taken for advice. */
export const unquoted = (text) => text.replace(QUOTED, (quote) => "\0".repeat(quote.length));

/** The sentences of the service's text that do not tell a programmer what to send. */
function cause(text) {
  text = writtenOut(countedFromOne(text));
  const kept = [];
  let start = 0;
  for (const masked of unquoted(text).split(/(?<=[.?] )(?=[A-Z\0/])/)) {
    const sentence = text.slice(start, (start += masked.length));
    if (!FOR_PROGRAMMERS.test(masked)) kept.push(sentence);
    else if (!kept.length) kept.push(spoken(sentence, masked));
  }
  return kept.join("").trim();
}

/** The service counts rows from 0, and people and the charts from 1. */
function countedFromOne(text) {
  const masked = unquoted(text);
  return text.replace(/\b([Rr])ow (\d+)/g, (found, r, row, at) => {
    if (masked[at] === "\0") return found;
    return `${r === "R" ? "Data" : "data"} row ${+row + 1}`;
  });
}

/** With 2.49e+05 as 249,000. */
function writtenOut(text) {
  const masked = unquoted(text);
  return text.replace(/\b\d(?:\.\d+)?e\+\d+\b/g, (found, at) =>
    masked[at] === "\0" ? found : number(Number(found), 15),
  );
}

/** A sentence with the names of options and settings written as words. */
function spoken(sentence, masked) {
  let result = "";
  let start = 0;
  for (const found of masked.matchAll(/ \([a-z_]+_[a-z]+\)|\b[a-z0-9]+[_=][\w=]+/g)) {
    result += sentence.slice(start, found.index);
    if (!found[0].startsWith(" (")) result += found[0].replace(/[_=]/g, " ");
    start = found.index + found[0].length;
  }
  return result + sentence.slice(start);
}

/** What to say of a note or a refusal. */
export function say(item) {
  const saying = SAYINGS[item.code];
  if (typeof saying === "function") return saying(item);
  const text = item.detail ?? item.message ?? BARE_NOTES[item.code] ?? `${words(item.code)}.`;
  return saying ?? cause(text);
}
