// What drives a model: a curve for a number, bars for a category, a heat map for a pair.

import { get, identity } from "./api.js";
import { bar, button, card, el, fill } from "./dom.js";
import { attempt } from "./messages.js";
import { count, moment, number } from "./numbers.js";
import { band, chart, colour, line, plain, rule } from "./plot.js";

const AT_FIRST = 4;
const AT_A_TIME = 12;
const MOST_LEVELS = 14;
const MOST_ORDERED = 31;
const LEAST_HEIGHT = 240;
const BAR_HEIGHT = 14; // room for a label

/** `effects()` gives the reply with the most important ones. */
export function drivers(model, effects) {
  const [status, charts, more] = [el("div"), el("div.effects"), el("div")];
  async function showUpTo(end) {
    let { effects: all, total } = await effects();
    if (all.length < Math.min(end, total)) {
      all = (await get("effects", { ...identity(model), limit: end })).effects;
    }
    const next = all.slice(charts.children.length, end);
    charts.append(...next.map((effect) => effectChart(model, effect, all[0].importance)));
    const left = total - charts.children.length;
    const showMore = () => attempt(status, () => showUpTo(end + AT_A_TIME));
    fill(more, left > 0 && button(`Show more (${count(left, "smaller effect")})`, showMore));
    if (!total) fill(status, el("p", "Nothing: it gives every row the same prediction."));
  }
  attempt(status, () => showUpTo(AT_FIRST));
  const about = `How each input moves ${model.target} from the average, the strongest first.`;
  return card("What drives it?", el("p.muted", about), status, charts, more, choices(model));
}

/** What the automatic model chose to fit, in the service's few lines. */
function choices({ chosen }) {
  const lines = (chosen ?? []).map((text) => el("li", text));
  return (
    lines.length > 0 &&
    el("details", el("summary", "What the automatic model chose"), el("ul.muted", lines))
  );
}

const areLevels = (values) => typeof values[0] === "string";

function effectChart(model, effect, largest) {
  const axes = effect.features.map((name, i) => ({
    ...model.inputs.find((input) => input.name === name),
    title: spoken(effect.axes[i], name),
  }));
  let figure = curve;
  if (effect.y) figure = heatMap;
  else if (areLevels(effect.x)) figure = bars;
  const together = effect.y ? "Together, beyond their own effects: typically" : "Typically";
  const caption = `${together} ±${number(effect.importance, 3)}`;
  const title = axes.map(({ title }) => title).join(" × ");
  const node = chart(
    title,
    caption,
    () => null,
    () => figure(effect, axes, model.target),
  );
  node.ariaLabel = `Effect of ${title}`;
  node.querySelector("p").after(bar(effect.importance / largest, ".train"));
  return node;
}

/** An axis such as `weekday(Date)` in words. */
function spoken(axis, feature) {
  if (axis === feature) return feature;
  const view = axis.slice(0, axis.indexOf("("));
  return view === "missing" ? `whether ${feature} is blank` : `${view} of ${feature}`;
}

/** The values and the layout of an axis along an input. */
function along({ title, kind, unit }, values) {
  if (areLevels(values)) return [values.map(plain), { title, type: "category" }];
  if (kind === "date") return [values.map(moment), { title }];
  return [values, { title, tickformat: unit === "%" ? "~%" : undefined }];
}

function curve({ x, effect, lower, upper }, [input], target) {
  const [values, axis] = along(input, x);
  const traces = [...band("", values, lower, upper), line("", values, effect, "test")];
  return { traces, x: axis, y: { title: `Effect on ${target}` }, shapes: [rule("y", 0)] };
}

/** The levels that matter most, from the lowest effect up. Hours and months keep their order. */
function bars({ x, effect, lower, upper }, [{ kind }], target) {
  const isOrdered =
    kind === "date" || (x.length <= MOST_ORDERED && x.every((level) => +level >= 0));
  const bySize = [...x.keys()].sort((a, b) => Math.abs(effect[b]) - Math.abs(effect[a]));
  let shown = bySize.slice(0, MOST_LEVELS).sort((a, b) => effect[a] - effect[b]);
  if (isOrdered) shown = [...x.keys()].reverse();
  const trace = {
    type: "bar",
    orientation: "h",
    x: shown.map((i) => effect[i]),
    y: [...shown.keys()],
    hovertext: shown.map((i) => plain(x[i])),
    hoverinfo: "text+x",
    marker: { color: shown.map((i) => colour(effect[i] < 0 ? "train" : "test")) },
    error_x: lower && {
      array: shown.map((i) => upper[i] - effect[i]),
      arrayminus: shown.map((i) => effect[i] - lower[i]),
      color: colour("muted"),
      thickness: 1,
      width: 0,
    },
  };
  const short = (level) => plain(level.length > 18 ? `${level.slice(0, 17)}…` : level);
  const title = shown.length < x.length ? `${shown.length} of ${x.length} levels` : "";
  const y = { title, tickvals: trace.y, ticktext: shown.map((i) => short(x[i])), showgrid: false };
  const height = Math.max(LEAST_HEIGHT, 60 + BAR_HEIGHT * shown.length);
  return { traces: [trace], x: { title: `Effect on ${target}` }, y, height };
}

function heatMap({ x, y, effect }, [across, up]) {
  const [[xs, xAxis], [ys, yAxis]] = [along(across, x), along(up, y)];
  const trace = {
    type: "heatmap",
    x: xs,
    y: ys,
    z: effect,
    zmid: 0,
    colorscale: [
      [0, colour("train")],
      [0.5, colour("card")],
      [1, colour("test")],
    ],
    colorbar: { thickness: 8, outlinewidth: 0 },
    hovertemplate: "%{x}, %{y}: %{z:.4~g}<extra></extra>",
  };
  return { traces: [trace], x: { ...xAxis, showgrid: false }, y: { ...yAxis, showgrid: false } };
}
