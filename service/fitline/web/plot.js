// Charts: Plotly and each chart's data are fetched only when the chart comes near the screen.

import { Problem } from "./api.js";
import { card, el, fill } from "./dom.js";
import { attempt } from "./messages.js";

const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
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

/** A dotted line across the chart: `rule("x", 3)` is upright at 3. */
export function rule(axis, value, text) {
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
      xanchor: "right",
    },
  };
}

/**
 * A card with a chart. `load()` fetches its data, and `figure(data)` gives `{traces, x, y, shapes}`
 * in the colours of the moment. The card's `reload()` does both again.
 */
export function chart(title, caption, load, figure, ...controls) {
  const plot = el("div.plot", { role: "img", ariaLabel: `${title}. ${caption}` });
  const [legend, status] = [el("div.legend"), el("div")];
  const node = card(title, el("p.muted", caption), legend, plot, status, controls);
  let turn = 0;
  node.reload = () =>
    attempt(fill(status), async () => {
      const mine = ++turn;
      const [data] = await Promise.all([load(), loadPlotly()]);
      if (mine !== turn || !plot.isConnected) return;
      drawn.set(plot, () => draw(plot, legend, figure(data)));
      await drawn.get(plot)();
    }).then(() => (plot.hidden = !drawn.has(plot) && status.hasChildNodes()));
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
      reject(new Problem({ detail: "The charting library could not be loaded." }));
    };
    document.head.append(el("script", { src: "web/plotly.min.js", onload, onerror }));
  }));
}

// Plotly's own legend takes a third of a phone's chart.
function entry({ name, fillcolor, line, marker }) {
  const swatch = el("i");
  swatch.style.background = fillcolor ?? line?.color ?? marker.color;
  return el("span", swatch, name);
}

function draw(plot, legend, { traces, x, y, shapes, ...rest }) {
  fill(legend, traces.filter(({ name }) => name).map(entry));
  const axis = ({ title, ...others }) => ({
    title: { text: plain(title.length > 48 ? `${title.slice(0, 47)}…` : title), standoff: 8 },
    gridcolor: colour("grid"),
    zeroline: false,
    automargin: true,
    exponentformat: "B",
    nticks: others.type === "log" ? 6 : 0,
    minorloglabels: "complete",
    fixedrange: matchMedia("(pointer: coarse)").matches, // a finger on a chart scrolls the page
    ...others,
  });
  const layout = {
    xaxis: axis(x),
    yaxis: axis(y),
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
