// The table of coefficients, which can be searched and sorted.

import { button, card, el, fill, table } from "./dom.js";
import { attempt, progress } from "./messages.js";
import { count, number } from "./numbers.js";

const SEARCHABLE = 12; // terms
const OVERALL = {
  r2: "R²",
  adjusted_r2: "Adjusted R²",
  sigma: "Residual deviation",
  f: "F",
  aic: "AIC",
  bic: "BIC",
};
const ERRORS = {
  robust: "Standard errors allow for an unequal spread.",
  clustered: "Standard errors allow for rows that belong together.",
};
// Each column's `cell`, and the `key` that a first click sorts upwards.
const TERM = {
  title: "Term",
  cell: ({ term, aliased }) => [term, aliased && el("span.badge.quiet", "aliased")],
  key: ({ term }) => term.toLowerCase(),
};
const ESTIMATE = {
  title: "Estimate",
  cell: ({ estimate }) => el(estimate ? "strong" : "span.muted", number(estimate, 5)),
  key: ({ estimate }) => -Math.abs(estimate),
};
const TESTS = [
  {
    title: "Std. error",
    cell: (term) => number(term.std_error, 3),
    key: (term) => term.std_error ?? Infinity,
  },
  {
    title: "95% interval",
    cell: ({ lower, upper }) => (lower === null ? "–" : `${number(lower)} to ${number(upper)}`),
    key: ({ lower }) => lower ?? Infinity,
  },
  {
    title: "p",
    cell: ({ p }) => (p !== null && p < 0.001 ? "< 0.001" : (p?.toFixed(3) ?? "–")),
    key: ({ p }) => p ?? Infinity,
  },
];
const VIF = { title: "VIF", cell: ({ vif }) => number(vif, 3), key: ({ vif }) => -vif };

export function coefficients({ scale, options }, summary) {
  const place = el("div.stack");
  attempt(place, async () => {
    progress(place, "Loading");
    fill(place, view(await summary(), options.method === "auto"));
  });
  const units = scale ? `They predict ${scale}.` : "In the data's own units.";
  return card("Coefficients", el("p.muted", units), place);
}

/** The automatic model's columns overlap by design, so aliasing and inflation say nothing there. */
function view(summary, isAutomatic) {
  let columns = [TERM, ESTIMATE, ...(summary.reason ? [] : TESTS), VIF];
  if (isAutomatic) columns = [{ ...TERM, cell: ({ term }) => term }, ESTIMATE];
  const [place, counted] = [el("div"), el("small", { role: "status" })];
  const search = el("input", { type: "search", placeholder: "Find a term", oninput: show });
  search.ariaLabel = search.placeholder;
  let [sorted, direction] = [null, 1];

  function sortBy(column) {
    direction = column === sorted ? -direction : 1;
    sorted = column;
    show();
    place.querySelectorAll("thead button")[columns.indexOf(column)].focus();
  }

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const terms = summary.terms.filter(({ term }) => term.toLowerCase().includes(wanted));
    if (sorted) {
      const { key } = sorted;
      terms.sort((a, b) => direction * ((key(a) > key(b)) - (key(a) < key(b))));
    }
    const headings = columns.map((column) => {
      const style = column === sorted ? ".link.sort.sorted" : ".link.sort";
      return button(column.title, () => sortBy(column), style);
    });
    const rows = terms.map((term) => columns.map(({ cell }) => cell(term)));
    fill(place, table("Terms", headings, rows));
    const overall = Object.entries(OVERALL)
      .filter(([field]) => summary[field] !== null)
      .map(([field, name]) => `${name} ${number(summary[field])}`);
    const total = (wanted && `${terms.length} of `) + count(summary.terms.length, "term");
    fill(counted, [total, ...overall].join(" · "));
  }

  show();
  const remark = summary.reason ?? ERRORS[summary.errors];
  return [summary.terms.length > SEARCHABLE && search, place, counted, el("small", remark)];
}
