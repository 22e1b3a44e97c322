// The page as a whole: which file and which model it shows.

import { get, identity } from "./api.js";
import { $, button, el, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { askForKey, key } from "./key.js";
import { attempt } from "./messages.js";
import { clearPlots } from "./plot.js";
import { report } from "./report.js";
import * as setup from "./setup.js";

// The store keeps no rows, so only this page knows the table behind a version that it trained.
const tables = new Map();
const stamp = ({ model, version, created }) => `${model} ${version} ${created}`;
let names = [];

const safely = (work) => attempt(fill($("#page-problem")), work);

function enter(model) {
  $("#welcome").hidden = true;
  $("#workspace").hidden = $("#new-file").hidden = false;
  $("#models").value = model?.model ?? "";
  document.title = model ? `${model.model} · fitline` : "fitline";
  history.replaceState(null, "", model ? `#${new URLSearchParams(identity(model))}` : "./");
  clearPlots();
}

function openFile(file, options) {
  enter();
  fill($("#report"));
  safely(() => setup.open(file, options));
}

function show(model, table) {
  if (table) tables.set(stamp(model), table);
  enter(model);
  const actions = {
    inputs: tables.has(stamp(model)) ? setup.inputs : [],
    open: (version) => openModel(model.model, version),
    attach: (file) => show(model, { file, reading: {} }),
  };
  fill($("#report"), report(model, tables.get(stamp(model)), actions));
  $("#report h1").focus({ preventScroll: true });
  $("#report h1").scrollIntoView({ block: "nearest" });
}

function openModel(name, version) {
  $("#table").open = false;
  return safely(async () => show(await get(`models/${encodeURIComponent(name)}`, { version })));
}

async function listModels() {
  const found = [];
  for (let offset = 0; offset !== null;) {
    const page = await get("models", { offset, limit: 1000 });
    found.push(...page.models);
    offset = page.next;
  }
  names = found.map(({ model }) => model);
  const prompt = el("option", { value: "", disabled: true, selected: true }, "Models…");
  fill(
    $("#models"),
    prompt,
    names.map((name) => new Option(name)),
  ).hidden = !names.length;
}

async function start() {
  await listModels();
  const asked = new URLSearchParams(location.hash.slice(1));
  if (asked.has("model")) await openModel(asked.get("model"), asked.get("version"));
}

function acceptFiles() {
  for (const chooser of document.querySelectorAll(".choose-file")) {
    chooser.onclick = () => $("#file").click();
  }
  $("#file").onchange = ({ target }) => {
    if (target.files.length) openFile(target.files[0]);
    target.value = "";
  };
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", event.type === "dragover");
        if (event.type === "drop") openFile(event.dataTransfer.files[0]);
      };
}

const example = ({ title, about, file, options }) =>
  button([el("strong", title), el("span.muted", about)], () => openFile(file(), options));

async function trained(model, table) {
  await safely(listModels);
  show(model, table);
}

setup.prepare(trained, (name) => names.includes(name));
acceptFiles();
fill($("#examples"), EXAMPLES.map(example));
$("#models").onchange = ({ target }) => openModel(target.value);
$("#change-key").hidden = !key();
$("#change-key").onclick = async () => (await askForKey("Enter the key to use.")) && safely(start);
window.onhashchange = () => safely(start);
safely(start);
