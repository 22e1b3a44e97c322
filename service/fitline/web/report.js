// Everything about one version of a model, the answer first.

import { call, get, identity } from "./api.js";
import { coefficients } from "./coefficients.js";
import { costCharts } from "./cost-charts.js";
import { bar, button, card, download, el, fill, table } from "./dom.js";
import { errorCharts } from "./error-charts.js";
import { fitCharts } from "./fit-charts.js";
import { attempt, notes } from "./messages.js";
import { count, number, words } from "./numbers.js";
import { schemaOf } from "./options.js";
import { predictor } from "./predictor.js";
import { scorer } from "./scorer.js";
import { versions } from "./versions.js";

/** `table` is the labelled file to draw, if the page has one. */
export function report(model, table, { inputs, open, attach }) {
  const summary = get("summary", identity(model));
  const [fit, residuals] = fitCharts(model, table, attach);
  const standing = el("span.badge", { hidden: true });
  const onLive = (live) => {
    standing.hidden = false;
    standing.classList.toggle("quiet", live !== model.version);
    fill(standing, live === model.version ? "Live" : "Not live");
  };
  return [
    el("section.card.verdict", verdict(model, standing), errors(model), notes(model.notes, inputs)),
    el("div.pair", fit, predictor(model)),
    coefficients(summary),
    el("div.pair", residuals, errorCharts(model), costCharts(model, summary)),
    el("div.pair", scorer(model), exporter(model)),
    versions(model, open, onLive),
  ];
}

function verdict({ model, version, target, options, rows, test, train }, standing) {
  const { rmse, r2, rows: scored } = test ?? train;
  const where =
    test ?
      `On ${count(scored, "row")} held out from fitting`
    : "No rows were held out, so this flatters the model. On its training rows";
  const share = r2 > 0.999 && r2 < 1 ? "over 99.9" : number(100 * r2, 3);
  const explained =
    r2 === null ? "the target does not vary"
    : r2 > 0 ? `it explains ${share}% of the variation`
    : "it does no better than their mean";
  const recipe = [
    words(options.method),
    options.degree !== 1 && `degree ${options.degree}`,
    ...["l1", "l2"].map((name) => options[name] > 0 && `${name} ${number(options[name], 3)}`),
    count(rows.used, "row") + (rows.dropped ? ` (${number(rows.dropped)} dropped)` : ""),
  ];
  return el(
    "div",
    el("p.identity", el("strong", model), `version ${version}`, standing),
    el(
      "h1",
      { tabIndex: -1 },
      "Predicts ",
      el("em", target),
      " with a typical error of ",
      el("em", number(rmse, 3)),
    ),
    el("p", `${where}, ${explained}.`),
    el("small", recipe.filter(Boolean).join(" · ")),
  );
}

function errors({ train, test, cross_validation: folds }) {
  const crossed = folds && { ...folds, rmse: folds.mse && Math.sqrt(folds.mse) };
  const parts = [
    ["Train", train, ".train"],
    ["Cross-validated", crossed, ".cv"],
    ["Test", test, ".test"],
  ];
  const scored = parts.filter(([, score]) => score);
  const largest = Math.max(...scored.map(([, { rmse }]) => rmse));
  const rows = scored.map(([name, { rmse, mse, r2 }, style]) => [
    [name, bar(rmse / largest, style)],
    number(rmse, 3),
    number(mse, 3),
    r2?.toFixed(3) ?? number(r2),
  ]);
  return table("Errors", ["Error", "RMSE", "MSE", "R²"], rows);
}

function exporter(model) {
  const status = el("div");
  const save = (format) =>
    attempt(fill(status), async () => {
      const blob = await call("GET", "export", {
        query: { ...identity(model), format },
        blob: true,
      });
      download(blob, `${model.model}-v${model.version}.${format}`);
    });
  const formats = schemaOf("get", "/export", "format")?.enum ?? [];
  return card(
    "Export",
    el(
      "p.muted",
      "Take this version to a database or another runtime. It gives the same predictions there.",
    ),
    el(
      "div.row",
      formats.map((format) => button(format.toUpperCase(), () => save(format))),
    ),
    status,
  );
}
