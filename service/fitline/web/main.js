// The page as a whole: which file and which model it shows.

import { latest } from "./api.js";
import { $, button, el, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { askForKey, key } from "./key.js";
import { attempt } from "./messages.js";
import { describe, listModels, markShown } from "./models.js";
import { TABLE, go, here, linkTo, onArrival } from "./places.js";
import { clearPlots } from "./plot.js";
import { report } from "./report.js";
import * as setup from "./setup.js";
import { resumeTrainings } from "./trainings.js";

// The store keeps no rows, so only this page knows the table behind a version that it trained.
const tables = new Map();
const stamp = ({ model, version, created }) => `${model} ${version} ${created}`;
const nextPlace = latest();

function show() {
  const [place, left] = [here(), nextPlace()];
  return attempt($("#page-problem"), async () => {
    if (!place.has("model")) {
      arrange({ withSetup: place.has("table") && setup.hasFile() });
      return listModels();
    }
    try {
      const described = describe(place.get("model"), place.get("version"));
      const [model] = await Promise.all([described, listModels()]);
      if (!left.aborted) showModel(model);
    } catch (error) {
      if (left.aborted) return;
      arrange({});
      throw error;
    }
  });
}

function arrange({ model, withSetup }) {
  const working = Boolean(model || withSetup);
  $("#welcome").hidden = working;
  $("#workspace").hidden = $("#new-file").hidden = !working;
  $("#table").hidden = $("aside").hidden = !withSetup;
  $("#table").open = !model;
  document.title = model ? `${model.model} · fitline` : "fitline";
  markShown(model?.model);
  clearPlots();
  fill($("#report"));
}

function showModel(model) {
  const table = tables.get(stamp(model));
  const actions = {
    form: setup.formFor(model, table),
    attach(chosen) {
      tables.set(stamp(model), chosen);
      showModel(model);
    },
  };
  arrange({ model, withSetup: setup.isFor(model) });
  fill($("#report"), report(model, table, actions));
  $("#report h1").focus({ preventScroll: true });
  $("#report h1").scrollIntoView({ block: "nearest" });
}

function openFile(file, example) {
  setup.open(file, example);
  go(TABLE);
}

function acceptFiles() {
  for (const chooser of document.querySelectorAll(".choose-file")) {
    chooser.onclick = () => $("#file").click();
  }
  $("#file").onchange = ({ target }) => {
    if (target.files.length) openFile(target.files[0]);
    target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") openFile(event.dataTransfer.files[0]);
    });
  }
}

function exampleButton(example) {
  const text = [el("strong", example.title), el("span.muted", example.about)];
  return button(text, () => openFile(example.file(), example));
}

setup.prepare((model, table) => tables.set(stamp(model), table));
acceptFiles();
fill($("#examples"), EXAMPLES.map(exampleButton));
$("#models").onchange = ({ target }) => go(linkTo({ model: target.value }));
$("#change-key").hidden = !key();
$("#change-key").onclick = () => askForKey("Enter the key to use.");
onArrival(show);
show();
resumeTrainings();
