// The table of coefficients.

import { card, el, fill, table } from "./dom.js";
import { attempt, progress } from "./messages.js";
import { count, number } from "./numbers.js";

const OVERALL = {
  r2: "R²",
  adjusted_r2: "Adjusted R²",
  sigma: "Residual deviation",
  f: "F",
  aic: "AIC",
  bic: "BIC",
};
const TESTS = {
  "Std. error": (term) => number(term.std_error, 3),
  "95% interval": ({ lower, upper }) =>
    lower === null ? "–" : `${number(lower)} to ${number(upper)}`,
  p: ({ p }) => (p !== null && p < 0.001 ? "< 0.001" : (p?.toFixed(3) ?? "–")),
};

export function coefficients(summary) {
  const place = el("div.stack");
  progress(place, "Loading");
  attempt(place, async () => fill(place, view(await summary)));
  return card("Coefficients", el("p.muted", "In the data's own units."), place);
}

function view(summary) {
  const columns = {
    Term: ({ term, aliased }) => [term, aliased && el("span.badge.quiet", "aliased")],
    Estimate: ({ estimate }) => el(estimate ? "strong" : "span.muted", number(estimate, 5)),
    ...(summary.reason ? {} : TESTS),
    VIF: ({ vif }) => number(vif, 3),
  };
  const rows = summary.terms.map((term) => Object.values(columns).map((cell) => cell(term)));
  const overall = Object.entries(OVERALL)
    .filter(([field]) => summary[field] !== null)
    .map(([field, name]) => `${name} ${number(summary[field])}`);
  return [
    table("Terms", Object.keys(columns), rows),
    el("small", [count(rows.length, "term"), ...overall].join(" · ")),
    summary.reason && el("small", summary.reason),
  ];
}
