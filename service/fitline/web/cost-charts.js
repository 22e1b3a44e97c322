// Gradient descent: the cost step by step at several learning rates, and its path on the contours.

import { get, identity } from "./api.js";
import { el, fill, form } from "./dom.js";
import { number } from "./numbers.js";
import { chart, colour, line, rule } from "./plot.js";

const INKS = ["train", "cv", "test", "fourth", "fifth"];
const SLOWER = [0.3, 0.1];
const STEPS = { least: 40, most: 20_000 }; // enough to see a slow rate move, and quick to replay
const EVEN_STEPS = 200;

export function costCharts(model, summary) {
  const replayed = model.options.method === "gradient_descent" ? "" : " This is a replay.";
  return [costCurve(model, replayed), contours(model, summary, replayed)];
}

function costCurve(model, replayed) {
  let own, others;
  const replay = (rate, { iterations }) => {
    const steps = Math.min(STEPS.most, Math.max(STEPS.least, iterations.at(-1)));
    return get("cost-curve", { ...identity(model), learning_rate: rate, iterations: steps });
  };
  async function load() {
    own ??= await get("cost-curve", identity(model));
    others ??= await Promise.all(
      SLOWER.map((by) => replay((by * own.learning_rate).toPrecision(2), own)),
    );
    if (rate.value) others = [...others, await replay(rate.value, own)].slice(1 - INKS.length);
    rate.value = "";
    return [own, ...others];
  }
  const rate = el("input", { type: "number", step: "any", min: 0, required: true });
  const compare = form(
    () => node.reload(),
    el("div.row", el("label", "Another learning rate", rate), el("button", "Compare")),
  );
  const caption = `A small learning rate crawls and a large one diverges; the automatic one adds momentum.${replayed}`;
  const node = chart("Cost curve", caption, load, curves, {}, compare);
  return node;
}

function curves(all) {
  const { minimum, source } = all[0];
  const [start] = all[0].cost;
  const first = source === "training" ? "This model: " : "Automatic: ";
  const traces = all.map(({ learning_rate: rate, iterations, cost, diverged }, i) => {
    const name = `${i ? "" : first}${number(rate, 3)}${diverged ? " diverges" : ""}`;
    return line(name, iterations, cost, INKS[i]);
  });
  // Fixed, so that a diverging curve leaves by the top and does not flatten the others.
  const range = [Math.max(minimum, 1e-9 * start) / 1.5, 2 * start].map(Math.log10);
  const y = { title: "Cost J", ...(start > 0 && { type: "log", range }) };
  // On an even axis, a slow descent would squeeze the others against the left edge.
  const longest = Math.max(...all.map(({ iterations }) => iterations.at(-1)));
  const x = { title: "Step", ...(longest > EVEN_STEPS && { type: "log" }) };
  return { traces, x, y, shapes: minimum > 0 ? [rule("y", minimum)] : [] };
}

function contours(model, summary, replayed) {
  const axes = [0, 1].map(() => el("select", { onchange: () => node.reload() }));
  async function load() {
    const terms = (await summary()).terms.map(({ term }) => term);
    const usual = mainTerms(model, terms);
    for (const [i, axis] of axes.entries()) {
      if (!axis.length)
        fill(
          axis,
          terms.map((t) => new Option(t, t, false, t === usual[i])),
        );
    }
    return get("cost-surface", { ...identity(model), x: axes[0].value, y: axes[1].value });
  }
  const pickers = el("div.row", el("label", "Across", axes[0]), el("label", "Up", axes[1]));
  const caption = `The descent's path over two scaled weights, the rest held at the fit.${replayed}`;
  const node = chart("Cost contours", caption, load, surface, {}, pickers);
  const terms = Object.keys(model.coefficients).length + model.options.intercept;
  return terms > 1 && node;
}

/** The two numeric features that move the prediction most, or failing those the first terms. */
function mainTerms({ coefficients, scaler }, terms) {
  const effect = (term) => Math.abs(coefficients[term] * scaler[term]?.scale) || 0;
  const ranked = terms.filter(effect).sort((a, b) => effect(b) - effect(a));
  return ranked.length > 1 ? ranked : terms;
}

function surface({ x, y, cost }) {
  const least = Math.min(...cost.flat());
  const map = {
    type: "contour",
    x: x.values,
    y: y.values,
    z: cost.map((row) => row.map((value) => Math.sqrt(value - least))), // evenly spaced rings
    text: cost.map((row) => row.map((value) => number(value))),
    hovertemplate: "J = %{text}<extra></extra>",
    colorscale: [
      [0, colour("deep")],
      [1, colour("card")],
    ],
    line: { color: colour("card"), width: 1 },
    ncontours: 14,
    showscale: false,
  };
  const path = line("Descent from zero", x.path, y.path, "test", {
    mode: "lines+markers",
    marker: { size: 5 },
  });
  const marker = { size: 9, color: colour("ink") };
  const fit = { name: "The fit", x: [x.fit], y: [y.fit], mode: "markers", marker };
  const axis = ({ term, values }) => ({ title: term, range: [values[0], values.at(-1)] });
  return { traces: [map, path, fit], x: axis(x), y: axis(y) };
}
