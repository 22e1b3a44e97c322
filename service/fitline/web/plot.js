// Charts: Plotly and each chart's data are fetched only when the chart comes near the screen.

import { Problem } from "./api.js";
import { card, el, fill } from "./dom.js";
import { attempt } from "./messages.js";
import { brief } from "./numbers.js";

const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
const MOST_LOG_TICKS = 5;
const drawn = new Map();
let loading;

/** Plotly reads labels as HTML and as templates. */
export const plain = (text) => text.replace(/[&<>%$]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const colour = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

export const line = (name, x, y, ink, rest) => ({
  name,
  x,
  y,
  mode: "lines",
  line: { color: colour(ink), width: 2.2 },
  ...rest,
});

/** The two traces that shade the space between `lower` and `upper`, if there are such bounds. */
export function band(name, x, lower, upper) {
  if (!lower) return [];
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  return [
    { ...edge, y: lower },
    { ...edge, y: upper, name, fill: "tonexty", fillcolor: colour("band") },
  ];
}

/** A dotted line across the chart: `rule("x", 3)` is upright at 3. */
export function rule(axis, value, text, textSide = "left") {
  const other = axis === "x" ? "y" : "x";
  const font = { color: colour("muted"), size: 11 };
  return {
    type: "line",
    ...{ [`${axis}0`]: value, [`${axis}1`]: value },
    ...{ [`${other}ref`]: "paper", [`${other}0`]: 0, [`${other}1`]: 1 },
    line: { color: colour("muted"), width: 1, dash: "dot" },
    label: text && {
      text,
      font,
      textposition: "end",
      textangle: 0,
      yanchor: "top",
      xanchor: textSide === "left" ? "right" : "left",
    },
  };
}

/**
 * A card with a chart. `load()` fetches its data, and `figure(data)` gives `{traces, x, y, shapes}`
 * in the colours of the moment. `form` takes the remedies for a refusal.
 * The card's `reload()` does both again.
 */
export function chart(title, caption, load, figure, { form } = {}, ...controls) {
  const plot = el("div.plot", { role: "img", ariaLabel: `${title}. ${caption}` });
  const [legend, status] = [el("div.legend"), el("div")];
  const node = card(title, el("p.muted", caption), legend, plot, status, controls);
  let turn = 0;
  node.reload = () =>
    attempt(
      status,
      async () => {
        const mine = ++turn;
        const [data] = await Promise.all([load(), loadPlotly()]);
        if (mine !== turn || !plot.isConnected) return;
        drawn.set(plot, () => draw(plot, legend, figure(data)));
        plot.hidden = false;
        await drawn.get(plot)();
      },
      { form },
    ).then(() => (plot.hidden = !drawn.has(plot) && status.hasChildNodes()));
  const near = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      near.disconnect();
      node.reload();
    },
    { rootMargin: "300px" },
  );
  near.observe(plot);
  return node;
}

export function clearPlots() {
  for (const plot of drawn.keys()) Plotly.purge(plot);
  drawn.clear();
}

function loadPlotly() {
  return (loading ??= new Promise((onload, reject) => {
    const onerror = () => {
      loading = null;
      reject(
        new Problem({ code: "no_answer", detail: "The charting library could not be loaded." }),
      );
    };
    document.head.append(el("script", { src: "web/plotly.min.js", onload, onerror }));
  }));
}

// Plotly's own legend takes a third of a phone's chart.
function entry({ name, fillcolor, line, marker }) {
  const swatch = el("i");
  swatch.style.background = fillcolor ?? line?.color ?? marker.color;
  if (line?.dash) swatch.className = "dashed";
  return el("span", swatch, name);
}

function logRange(traces, letter) {
  const values = traces.flatMap((trace) => trace[letter]).filter((value) => value > 0);
  return [Math.min(...values), Math.max(...values)].map(Math.log10);
}

/** A few round values between two powers of ten. Plotly's own labels print over each other. */
function logTicks([low, high]) {
  const span = high - low;
  const every = Math.max(1, Math.ceil(span / MOST_LOG_TICKS));
  let multiples = [1];
  if (span < 0.8) multiples = [1, 1.5, 2, 3, 5, 7];
  else if (span < 1.7) multiples = [1, 2, 5];
  else if (span < 2.5) multiples = [1, 3];
  const tickvals = [];
  for (let power = Math.floor(low); power <= high; power += every) {
    tickvals.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  return { tickvals, ticktext: tickvals.map(brief) };
}

function draw(plot, legend, { traces, x, y, shapes, height, ...rest }) {
  if (height) plot.style.height = `${height}px`;
  fill(legend, traces.filter(({ name }) => name).map(entry));
  const axis = (letter, { title, ...others }) => ({
    title: { text: plain(title.length > 48 ? `${title.slice(0, 47)}…` : title), standoff: 8 },
    gridcolor: colour("grid"),
    zeroline: false,
    automargin: true,
    exponentformat: "B",
    ...(others.type === "log" && logTicks(others.range ?? logRange(traces, letter))),
    fixedrange: matchMedia("(pointer: coarse)").matches, // a finger on a chart scrolls the page
    ...others,
  });
  const layout = {
    xaxis: axis("x", x),
    yaxis: axis("y", y),
    shapes,
    margin: { l: 48, r: 8, t: 8, b: 40 },
    font: { family: getComputedStyle(plot).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hoverlabel: { bgcolor: colour("card"), font: { color: colour("ink") } },
    ...rest,
  };
  return Plotly.react(plot, traces, layout, CONFIG);
}

matchMedia("(prefers-color-scheme: dark)").onchange = () => drawn.forEach((redraw) => redraw());
