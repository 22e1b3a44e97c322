// Numbers and dates as people read them.

const DAY = 86_400_000;

export function number(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const text =
    size && (size < 1e-4 || size >= 1e15) ?
      value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e")
    : size >= 10 ** digits ? Math.round(value).toLocaleString("en")
    : (value + 0).toLocaleString("en", { maximumSignificantDigits: digits });
  return text.replaceAll("-", "−");
}

/** For an axis: 20K, or 1e−6. */
export function brief(value) {
  if (value < 1e3 || value >= 1e15) return number(value, 2);
  return value.toLocaleString("en", { notation: "compact" });
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const moment = (days) => new Date(Math.round(days * DAY)).toISOString().slice(0, -1);

export const day = (days) => moment(days).slice(0, 10);

export const hasTimeOfDay = (days) => !Number.isInteger(days);

/** A value of a column, as its file would show it. Years get no comma. */
export function measure(value, { kind, unit }, digits = 4) {
  if (value == null) return number(value);
  if (kind === "date") {
    return hasTimeOfDay(value) ? moment(value).slice(0, 16).replace("T", " ") : day(value);
  }
  if (unit === "%") return `${number(100 * value, digits)}%`;
  const text = number(value, digits);
  return Math.abs(value) < 10_000 ? text.replace(",", "") : text;
}

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const root = (mse) => mse && Math.sqrt(mse);
