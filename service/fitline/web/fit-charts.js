// The model against rows: the fit, and what it leaves over.

import { identity, post } from "./api.js";
import { card, el, fileButton } from "./dom.js";
import { moment } from "./numbers.js";
import { chart, colour, line, rule } from "./plot.js";
import { predict } from "./predictor.js";

const CURVE_POINTS = 200;

export function fitCharts(model, table, attach) {
  let asked;
  const residuals = () =>
    table && (asked ??= post("residuals", { ...identity(model), ...table.reading }, table.file));
  const ofRows = (title, caption, figure, ...controls) =>
    table ?
      chart(title, caption, residuals, (rows) => figure(model, rows), controls)
    : card(
        title,
        el(
          "div.vacant",
          el(
            "p.muted",
            "The service keeps no rows. To draw this, choose a table that has the target.",
          ),
          fileButton("Choose a table…", attach),
        ),
      );
  const [input, ...others] = model.inputs;
  const first =
    input && !input.levels && !others.length ?
      chart(
        "The fit",
        "The band should hold 95% of new rows.",
        () => Promise.all([curve(model, input), residuals()]),
        (data) => fit(model, input, ...data),
      )
    : ofRows("Predicted against actual", "The nearer the diagonal, the better.", agreement);
  const caption =
    "A shapeless cloud is good. A bend asks for a higher degree; a funnel makes intervals unreliable.";
  const source = el(
    "p.source",
    el("small", table?.file.name),
    fileButton("Use another table…", attach),
  );
  return [first, ofRows("Residuals", caption, leftOver, source)];
}

const place =
  ({ kind }) =>
  (value) =>
    kind === "date" && value !== null ? moment(value) : value;

async function curve(model, input) {
  const step = (input.high - input.low) / CURVE_POINTS;
  const x = Array.from({ length: CURVE_POINTS + 1 }, (_, i) => place(input)(input.low + i * step));
  const { reply } = await predict(model, {}, { data: x.map((value) => ({ [input.name]: value })) });
  return { x, ...reply };
}

function points({ rows, total }, x, y) {
  const thinned = rows.length < total;
  return {
    name: thinned ? `The worst and a sample of ${total.toLocaleString("en")} rows` : "",
    x,
    y,
    customdata: rows.map((row) => row + 1),
    mode: "markers",
    marker: { color: colour("train"), size: rows.length > 500 ? 4 : 7, opacity: 0.6 },
    hovertemplate: "Data row %{customdata}<br>%{x}, %{y}<extra></extra>",
  };
}

function fit({ target }, input, { x, predictions, lower, upper }, rows) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const band = lower && [
    { ...edge, y: lower },
    { ...edge, y: upper, name: "95% interval", fill: "tonexty", fillcolor: colour("band") },
  ];
  const dots = rows && points(rows, rows.x.map(place(input)), rows.actual);
  const traces = [band, dots, line("Prediction", x, predictions, "test")].flat().filter(Boolean);
  return { traces, x: { title: input.name }, y: { title: target } };
}

function agreement({ target }, rows) {
  const ends = [Math.min(...rows.actual), Math.max(...rows.actual)];
  const diagonal = line("", ends, ends, "test", { hoverinfo: "skip" });
  return {
    traces: [points(rows, rows.actual, rows.fitted), diagonal],
    x: { title: `Actual ${target}` },
    y: { title: `Predicted ${target}` },
  };
}

function leftOver({ target }, rows) {
  return {
    traces: [points(rows, rows.fitted, rows.residuals)],
    x: { title: `Predicted ${target}` },
    y: { title: "Actual − predicted" },
    shapes: [rule("y", 0)],
  };
}
