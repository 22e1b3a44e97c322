// Predictions for a whole file, as a download.

import { latest } from "./api.js";
import { button, card, download, el, fileButton, fill } from "./dom.js";
import { attempt, problem, progress } from "./messages.js";
import { Fields, READING } from "./options.js";
import { predict } from "./predictor.js";

export function scorer(model) {
  const [status, reading, next] = [el("div"), new Fields(READING), latest()];
  let file;
  const score = async () => {
    const cancel = button("Cancel", () => next() && fill(status));
    const move = progress(status, "Scoring", cancel);
    const uploaded = (share) => move("scoring", share);
    const request = { headers: { Accept: "text/csv" }, blob: true, signal: next(), uploaded };
    const { reply } = await predict(model, reading.values, file, request);
    const name = `${file.name.replace(/\..*/, "")}-predictions.csv`;
    download(reply, name);
    fill(status, el("p.done", { role: "status" }, `Downloaded ${name}`));
  };
  const run = () => file && attempt(status, score, (e) => problem(e, [...reading.inputs.values()]));
  const take = (chosen) => {
    file = chosen;
    run();
  };
  return card(
    "Score a file",
    el(
      "p.muted",
      "Get a CSV with a prediction, its interval and any warning for each row, in the file's order.",
    ),
    el("div.row", fileButton("Choose a file to score…", take)),
    status,
    el(
      "details",
      { onchange: run },
      el("summary", "Reading options"),
      el("div.fields", reading.nodes),
    ),
  );
}
