// The first two questions about a model: how wrong is it, and can it be trusted?

import { bar, card, el, table } from "./dom.js";
import { isWarning, notes } from "./messages.js";
import { count, number, root } from "./numbers.js";
import { METHODS } from "./wording.js";

const FEW_ROWS = 30; // an error measured on fewer is uncertain by over an eighth
const LUCKY = 4; // a test error under half the cross-validated one

const has = (model, code) => model.notes.some((note) => note.code === code);

export function verdict(model, standing) {
  const { rmse } = model.test ?? model.train;
  const headline = ["Predicts ", el("em", model.target), " with a typical error of "];
  return el(
    "section.card.verdict",
    { ariaLabel: "How wrong is it?" },
    el(
      "div",
      el("p.identity", el("strong", model.model), `version ${model.version}`, standing),
      el("h1", { tabIndex: -1 }, headline, el("em", number(rmse, 3))),
      el("p", judgement(model), !model.converged && " Its gradient descent was stopped early."),
      el("small", recipe(model)),
    ),
    rivals(model),
  );
}

function judgement(model) {
  const { test, train, cross_validation: folds } = model;
  const { r2, rmse } = test ?? train;
  const where =
    test ?
      `On ${count(test.rows, "row")} held out from fitting`
    : "No rows were held out, so this flatters the model. On its training rows";
  if (r2 === null) return `${where}, the target does not vary.`;
  const beatsMean = model.baselines ? rmse < model.baselines.mean.rmse : r2 > 0;
  if (!beatsMean) return `${where}, it does no better than guessing the mean.`;
  if (has(model, "no_better_than_mean")) {
    const crossed =
      folds ?
        `In cross-validation its error is ${number(root(folds.mse), 3)}, and overall`
      : "Overall";
    return `That figure is luck. ${crossed} it does no better than guessing the mean.`;
  }
  if (has(model, "overfit") && folds?.mse > LUCKY * rmse ** 2) {
    const crossed = number(root(folds.mse), 3);
    return `That figure is luck. The model is overfitted, and in cross-validation its error is ${crossed}.`;
  }
  if (r2 <= 0)
    return `${where}, it beats guessing the mean, but explains none of their own variation.`;
  const share = r2 > 0.999 && r2 < 1 ? "over 99.9" : number(100 * r2, 3);
  return `${where}, it explains ${share}% of the variation.`;
}

function recipe({ options, rows, scale }) {
  const isTextbook = options.method !== "auto";
  const penalty = (name) => options[name] > 0 && `${name} ${number(options[name], 3)}`;
  return [
    METHODS[options.method],
    isTextbook && options.degree !== 1 && `degree ${options.degree}`,
    ...(isTextbook ? ["l1", "l2"].map(penalty) : []),
    scale && `fitted to ${scale}`,
    count(rows.used, "row") + (rows.dropped ? ` (${number(rows.dropped)} dropped)` : ""),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The model's error beside that of simpler guesses, on the same rows. */
function rivals({ test, train, baselines }) {
  const own = test ?? train;
  const mean = baselines?.mean ?? (own.r2 < 1 && { rmse: own.rmse / Math.sqrt(1 - own.r2) });
  const entries = [
    ["This model", own, ".test"],
    ["A straight line", baselines?.line, ".rival"],
    ["Always guessing the mean", mean, ".rival"],
  ].filter(([, score]) => score);
  return errorBars("Against simpler guesses", ["", "Typical error"], entries, ({ rmse }) => [
    number(rmse, 3),
  ]);
}

function errorBars(label, headings, entries, figures) {
  const largest = Math.max(...entries.map(([, { rmse }]) => rmse));
  const rows = entries.map(([name, score, style]) => [
    [name, bar(score.rmse / largest, style)],
    ...figures(score),
  ]);
  return table(label, headings, rows);
}

export function trust(model, form) {
  const all = model.converged ? model.notes : [{ code: "unfinished" }, ...model.notes];
  const warnings = all.filter(isWarning).length;
  const answer =
    warnings ? `${count(warnings, "thing")} to check first.` : "Training found nothing to warn of.";
  const about = el("div", el("p", el("strong", answer)), el("p", testing(model)));
  return card(
    "Can I trust it?",
    el("div.halves", about, errors(model)),
    notes(all, form, model.options),
  );
}

function testing({ test, options, split }) {
  if (!test) return "It was not tested on rows of their own.";
  const rows = count(test.rows, "row");
  const rough = test.rows < FEW_ROWS ? " With so few, the error is only a rough figure." : "";
  if (split?.kind === "time") {
    return `It was tested on the latest ${rows} by ${split.column}, as a forecast would be.${rough}`;
  }
  if (split?.kind === "group") {
    return `It was tested on ${rows} whose ${split.column} it had never seen.${rough}`;
  }
  const which = options.shuffle ? `${rows} drawn at random` : `the table's last ${rows}`;
  return `It was tested on ${which}. So the error holds only for new rows like these.${rough}`;
}

function errors({ train, test, cross_validation: folds }) {
  const entries = [
    ["Train", train, ".train"],
    ["Cross-validated", folds && { ...folds, rmse: root(folds.mse) }, ".cv"],
    ["Test", test, ".test"],
  ].filter(([, score]) => score);
  const figures = ({ rmse, mse, r2 }) => [
    number(rmse, 3),
    number(mse, 3),
    r2?.toFixed(3).replace("-", "−") ?? "–",
  ];
  return errorBars("Errors", ["Error", "RMSE", "MSE", "R²"], entries, figures);
}
