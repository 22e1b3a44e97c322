// Error against rows, degree and penalty.

import { get, identity, post } from "./api.js";
import { button, el, fill } from "./dom.js";
import { progress } from "./messages.js";
import { chart, line, rule } from "./plot.js";

const SERIES = { train: "Train", cv: "Cross-validated", test: "Test" };
const CHEAP = { features: 4, rows: 5000 }; // so quick to fit again that nobody need ask
const HIGH_DEGREE = 10;
const FRAME = 1000;
const WIDE = 20; // errors that differ by more than this factor get a logarithmic axis

/** `table` is the labelled file that the page has for this model, if any. */
export function errorCharts(model, table) {
  const from = (path) => () => get(path, identity(model));
  const isTextbook = model.options.method !== "auto";
  const hasNumbers = model.inputs.some(({ kind }) => kind !== "category");
  return [
    chart(
      "Learning curve",
      "If the held-out error is still falling, more rows would help.",
      from("learning-curve"),
      (curve) => errors(curve, curve.rows, { title: "Training rows" }),
    ),
    isTextbook && hasNumbers && degreeChart(model, table),
    isTextbook &&
      chart(
        "Penalty",
        "Too little lets the model learn noise; too much flattens it.",
        from("penalty-curve"),
        byPenalty,
      ),
  ];
}

/** A model knows the degrees up to its own. Higher ones take the rows, and a training's work. */
function degreeChart(model, table) {
  const isCheap = model.inputs.length <= CHEAP.features && model.rows.used <= CHEAP.rows;
  const offer = el("div");
  let wanted = isCheap && table?.isOwn;
  async function load() {
    let curve = await get("degree-curve", identity(model));
    const stopsShort = curve.degrees.at(-1) === curve.chosen && curve.chosen < HIGH_DEGREE;
    if (stopsShort && wanted) {
      const query = { ...identity(model), ...table.reading };
      curve = await post("degree-curve", query, table.file).finally(() => fill(offer));
    } else if (stopsShort && table) {
      fill(offer, button("Try higher degrees", tryHigher));
    } else if (stopsShort) {
      fill(offer, el("small", "To see higher degrees, choose a table under Residuals."));
    }
    return curve;
  }
  function tryHigher() {
    wanted = true;
    progress(offer, "Trying higher degrees");
    node.reload();
  }
  const caption = "Training error only falls; held-out error turns up where overfitting starts.";
  const node = chart("Degree", caption, load, byDegree, {}, offer);
  return node;
}

function byDegree(curve) {
  const dtick = Math.ceil(curve.degrees.length / 12);
  const side = curve.chosen < curve.degrees.at(-1) / 2 ? "right" : "left";
  const shapes = [rule("x", curve.chosen, "this model", side)];
  return { ...errors(curve, curve.degrees, { title: "Degree", dtick }), shapes };
}

function byPenalty(curve) {
  const axis = {
    title: curve.penalty === "l1" ? "Lasso penalty, l1" : "Ridge penalty, l2",
    type: "log",
  };
  const shapes = curve.chosen ? [rule("x", curve.chosen, "this model")] : [];
  return { ...errors(curve, curve.penalties, axis), shapes };
}

function errors(curve, x, axis) {
  const mode = x.length > 15 ? "lines" : "lines+markers";
  const traces = Object.entries(SERIES)
    .map(([part, name]) => line(name, x, curve[`${part}_mse`], part, { mode }))
    .filter(({ y }) => y.some((value) => value !== null));
  // Framed on the best held-out error, so that a curve that shoots off does not flatten the dip.
  const values = traces.flatMap(({ y }) => y).filter((value) => value > 0);
  const heldOut = traces.slice(1).flatMap(({ y }) => y);
  const best = Math.min(...heldOut.filter((value) => value > 0), Math.max(...values));
  const largest = Math.min(Math.max(...values), best * FRAME);
  const least = Math.max(Math.min(...values), best / FRAME);
  const range = [least / 1.5, largest * 1.5].map(Math.log10);
  const scale = largest > WIDE * least ? { type: "log", range } : { rangemode: "tozero" };
  const title = curve.scale ? `MSE of ${curve.scale}` : "Mean squared error";
  return { traces, x: axis, y: { title, ...scale }, hovermode: "x unified" };
}
