// Error against rows, degree and penalty.

import { get, identity } from "./api.js";
import { chart, line, rule } from "./plot.js";

const SERIES = { train: "Train", cv: "Cross-validated", test: "Test" };
const WIDE = 20; // errors that differ by more than this factor get a logarithmic axis

export function errorCharts(model) {
  const from = (path) => () => get(path, identity(model));
  return [
    chart(
      "Learning curve",
      "If the held-out error is still falling, more rows would help.",
      from("learning-curve"),
      (curve) => errors(curve, curve.rows, { title: "Training rows" }),
    ),
    chart(
      "Degree",
      "Training error only falls; held-out error turns up where overfitting starts.",
      from("degree-curve"),
      byDegree,
    ),
    chart(
      "Penalty",
      "Too little lets the model learn noise; too much flattens it.",
      from("penalty-curve"),
      byPenalty,
    ),
  ];
}

function byDegree(curve) {
  const dtick = Math.ceil(curve.degrees.length / 12);
  const shapes = [rule("x", curve.chosen, "this model")];
  return { ...errors(curve, curve.degrees, { title: "Degree", dtick }), shapes };
}

function byPenalty(curve) {
  const axis = {
    title: curve.penalty === "l1" ? "Lasso penalty, l1" : "Ridge penalty, l2",
    type: "log",
    tickformat: "~g",
  };
  const shapes = curve.chosen ? [rule("x", curve.chosen, "this model")] : [];
  return { ...errors(curve, curve.penalties, axis), shapes };
}

function errors(curve, x, axis) {
  const mode = x.length > 15 ? "lines" : "lines+markers";
  const traces = Object.entries(SERIES)
    .map(([part, name]) => line(name, x, curve[`${part}_mse`], part, { mode }))
    .filter(({ y }) => y.some((value) => value !== null));
  const values = traces.flatMap(({ y }) => y).filter((value) => value > 0);
  const scale =
    Math.max(...values) > WIDE * Math.min(...values) ? { type: "log" } : { rangemode: "tozero" };
  return { traces, x: axis, y: { title: "Mean squared error", ...scale }, hovermode: "x unified" };
}
