// The model against rows: the fit, and what it leaves over.

import { identity, post, shared } from "./api.js";
import { card, el, fileButton, fill } from "./dom.js";
import { notes } from "./messages.js";
import { moment } from "./numbers.js";
import { Fields, READING } from "./options.js";
import { band, chart, colour, line, rule } from "./plot.js";
import { predict } from "./predictor.js";

const CURVE_POINTS = 200;

/** `table` has the `file` and how to read it, and `attach(table)` puts another in its place. */
export function fitCharts(model, table, attach) {
  const choose = (text) => fileButton(text, (file) => attach({ file, reading: {} }));
  const [input, ...others] = model.inputs;
  const hasCurve = input && input.kind !== "category" && !others.length;
  const fitChart = (residuals) =>
    chart(
      "The fit",
      "The band should hold 95% of new rows.",
      () => Promise.all([curve(model, input), residuals()]),
      (data) => fit(model, input, ...data),
    );
  if (!table) {
    const why =
      "The service keeps no rows. To draw the model against some, choose a table with the target.";
    const vacant = el("div.vacant", el("p.muted", why), choose("Choose a table…"));
    return [hasCurve && fitChart(() => null), card("Residuals", vacant)];
  }

  const { residuals, form, node } = source(model, table, attach, choose("Use another table…"));
  const ofRows = (title, caption, figure, ...controls) =>
    chart(title, caption, residuals, (rows) => figure(model, rows), { form }, controls);
  const shapes =
    "A shapeless cloud is good. A bend is a missed curve; a funnel is an error that grows.";
  return [
    hasCurve ?
      fitChart(residuals)
    : ofRows("Predicted against actual", "The nearer the diagonal, the better.", agreement),
    ofRows("Residuals", shapes, leftOver, node),
  ];
}

/** The table's residuals, and a `node` that says which table it is and how it was read. */
function source(model, table, attach, chooser) {
  const [reading, read] = [new Fields(READING), el("div")];
  reading.values = table.reading;
  const readAgain = () => attach({ ...table, reading: reading.values });
  const form = reading.asForm(readAgain);
  const residuals = shared(async () => {
    const query = {
      ...identity(model),
      ...table.reading,
      split: table.isOwn && model.test ? true : null,
    };
    const rows = await post("residuals", query, table.file);
    const sheets = rows.notes.filter(({ code }) => code.endsWith("_chosen"));
    reading.offerSheets(sheets);
    fill(read, notes(sheets, form));
    return rows;
  });
  const options = [el("summary", "Reading options"), el("div.fields", reading.nodes)];
  const node = el(
    "div.stack",
    el("p.source", el("small", table.file.name), chooser),
    !table.isOwn && [read, el("details", { onchange: readAgain }, options)],
  );
  return { residuals, form, node };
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

/** The rows as dots: on the model's own table, the training rows and the held-out ones apart. */
function points({ rows, total, held_out: held }, x, y) {
  const dots = (name, ink, belongs) => {
    const pick = (values) => values.filter((_, i) => belongs(i));
    return {
      name,
      x: pick(x),
      y: pick(y),
      customdata: pick(rows).map((row) => row + 1),
      mode: "markers",
      marker: { color: colour(ink), size: rows.length > 500 ? 4 : 7, opacity: 0.7 },
      hovertemplate: "Data row %{customdata}<br>%{x}, %{y}<extra></extra>",
    };
  };
  const sample =
    rows.length < total ? `The worst and a sample of ${total.toLocaleString("en")} rows` : "";
  if (!held) return [dots(sample, "train", () => true)];
  return [
    dots("Training rows", "train", (i) => !held[i]),
    dots(sample ? `Held-out rows. ${sample}` : "Held-out rows", "test", (i) => held[i]),
  ];
}

function fit({ target }, input, { x, predictions, lower, upper }, rows) {
  const traces = band("95% interval", x, lower, upper);
  const y = { title: target };
  if (rows) {
    traces.push(...points(rows, rows.x.map(place(input)), rows.actual));
    // Framed on the rows, so that a wild curve leaves the chart and does not flatten them.
    const [low, high] = [Math.min(...rows.actual), Math.max(...rows.actual)];
    if (high > low) y.range = [low - 0.3 * (high - low), high + 0.3 * (high - low)];
  }
  if (rows?.tested_fit) {
    const { x: grid, fitted } = rows.tested_fit;
    const dashed = { color: colour("cv"), width: 1.8, dash: "dash" };
    traces.push(
      line("The fit that was tested", grid.map(place(input)), fitted, "cv", { line: dashed }),
    );
  }
  traces.push(line("Prediction", x, predictions, "ink"));
  return { traces, x: { title: input.name }, y };
}

function agreement({ target }, rows) {
  const ends = [Math.min(...rows.actual), Math.max(...rows.actual)];
  const diagonal = line("", ends, ends, "muted", { hoverinfo: "skip" });
  return {
    traces: [...points(rows, rows.actual, rows.fitted), diagonal],
    x: { title: `Actual ${target}` },
    y: { title: `Predicted ${target}` },
  };
}

function leftOver({ target }, rows) {
  return {
    traces: points(rows, rows.fitted, rows.residuals),
    x: { title: `Predicted ${target}` },
    y: { title: "Actual − predicted" },
    shapes: [rule("y", 0)],
  };
}
