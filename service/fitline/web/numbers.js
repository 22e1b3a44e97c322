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

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const moment = (days) => new Date(Math.round(days * DAY)).toISOString().slice(0, -1);

export const day = (days) => moment(days).slice(0, 10);

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
