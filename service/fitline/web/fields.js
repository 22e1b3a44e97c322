// A field for each of a model's inputs.

import { el } from "./dom.js";
import { count, hasTimeOfDay, measure, moment } from "./numbers.js";

// Where training saw gaps, the model has learned what a gap means, which is not "unknown". A level
// that it never saw does mean that: it gets the mean effect, and widens the interval.
const NO_SUCH_LEVEL = "(unknown)";

/** Its `node`, its `value()` as the service takes it, and `suggest()` to fill in a typical one. */
export function inputField(input, hadGaps) {
  const { name, kind, low, high, levels, unit } = input;
  const { control, typical, read } = { category, date, number }[kind](input);
  control.ariaLabel = name;
  const unknown = hadGaps && kind === "category" ? NO_SUCH_LEVEL : null;
  const seen =
    levels ? count(levels.length, "level") : `${measure(low, input)} to ${measure(high, input)}`;
  return {
    name,
    node: el("label", unit ? `${name} (${unit})` : name, control, el("small", seen)),
    isBlank: () => control.value === "",
    needsValue: hadGaps && kind !== "category",
    value: () => (control.value === "" ? unknown : read(control.value)),
    suggest: () => (control.value = typical),
    clear: () => (control.value = ""),
  };
}

function category({ levels }) {
  const options = levels.map((level) => new Option(level, level));
  const control = el("select", new Option("(unknown)", ""), options);
  return { control, typical: levels[0], read: String };
}

function date({ low, high, mean }) {
  if ([low, high].some(hasTimeOfDay)) {
    const control = el("input.wide", { type: "datetime-local" });
    return { control, typical: `${moment(mean).slice(0, 13)}:00`, read: String };
  }
  return {
    control: el("input", { type: "date" }),
    typical: moment(mean).slice(0, 10),
    read: String,
  };
}

/** A percentage is typed as 12, and sent as 0.12. */
function number({ low, high, mean, unit }) {
  const scale = unit === "%" ? 100 : 1;
  const typical = rounded(...[low, high, mean].map((value) => +(scale * value).toPrecision(15)));
  return {
    control: el("input", { type: "number", step: "any" }),
    typical,
    read: (text) => text / scale,
  };
}

/** The mean, to no more digits than the range warrants. */
function rounded(low, high, mean) {
  if (low === high) return low;
  if (Number.isInteger(low) && Number.isInteger(high)) return Math.round(mean);
  return +mean.toFixed(Math.min(100, Math.max(0, 1 - Math.floor(Math.log10((high - low) / 2)))));
}
