// Everything about one version of a model, in the order of a reader's questions.

import { get, identity, shared } from "./api.js";
import { coefficients } from "./coefficients.js";
import { costCharts } from "./cost-charts.js";
import { el, fill } from "./dom.js";
import { drivers } from "./effects.js";
import { errorCharts } from "./error-charts.js";
import { exporter } from "./exporter.js";
import { fitCharts } from "./fit-charts.js";
import { predictor } from "./predictor.js";
import { scorer } from "./scorer.js";
import { trust, verdict } from "./verdict.js";
import { versions } from "./versions.js";

const FIRST_EFFECTS = 16;
const heading = (text) => el("h2.eyebrow", text);

/** `table` is the labelled file to draw, if the page has one. */
export function report(model, table, { form, attach }) {
  const summary = shared(() => get("summary", identity(model)));
  const effects = shared(() => get("effects", { ...identity(model), limit: FIRST_EFFECTS }));
  const standing = el("span.badge", { hidden: true });
  const onLive = (live) => {
    standing.hidden = false;
    standing.classList.toggle("quiet", live !== model.version);
    fill(standing, live === model.version ? "Live" : "Not live");
  };
  const isAutomatic = model.options.method === "auto";
  return [
    verdict(model, standing),
    trust(model, form),
    drivers(model, effects),
    heading("Use it"),
    el("div.pair", predictor(model, effects), el("div.column", scorer(model), exporter(model))),
    heading("Look closer"),
    el(
      "div.pair",
      fitCharts(model, table, attach),
      errorCharts(model, table),
      !isAutomatic && costCharts(model, summary),
    ),
    coefficients(model, summary),
    versions(model, onLive),
  ];
}
