// From a chosen file to a training: what to learn, and how.

import { CATEGORY, OUT } from "./columns.js";
import { $, chooseFile, fill, reveal } from "./dom.js";
import { listModels } from "./models.js";
import { Fields, parameters, schemaOf } from "./options.js";
import { TABLE, go } from "./places.js";
import { OpenFile, reading } from "./reading.js";
import { train } from "./trainings.js";
import { METHODS, NAME_RULE } from "./wording.js";

const DEGREES = { 0: "0: categories only", 1: "1: straight", auto: "Choose for me" };
const TYPING_MS = 300;
const main = {
  target: $("#target"),
  method: $("#method"),
  degree: $("#degree"),
  model: $("#name"),
};
const ROLE_OPTIONS = ["features", "time", "group"];
const elsewhere = [...Object.keys(main), ...ROLE_OPTIONS, "source", "like"];
const advanced = new Fields(
  parameters("post", "/train").filter(
    ({ name }) => !elsewhere.includes(name) && !schemaOf("post", "/preview", name),
  ),
);
const inputOf = (name) => reading.inputs.get(name) ?? advanced.inputs.get(name) ?? main[name];
const takes = (name) => Boolean(inputOf(name));
let opened, onTrained, wantedTarget;

export const hasFile = () => Boolean(opened);
export const isFor = ({ model }) => hasFile() && main.model.value === model;

/** `hear(model, table)` gets each version that is trained here, with its table. */
export function prepare(hear) {
  onTrained = hear;
  for (const [name, input] of Object.entries(main)) input.name = name;
  fill($("#reading .fields"), reading.nodes);
  fill($("#advanced .fields"), advanced.nodes);
  const offered = schemaOf("post", "/train", "method").enum;
  const methods = Object.entries(METHODS).filter(([method]) => offered.includes(method));
  fill(
    main.method,
    methods.map(([method, label]) => new Option(label, method)),
  ).size = methods.length;
  fill(
    main.degree,
    ["auto", ...Array(31).keys()].map((degree) => new Option(DEGREES[degree] ?? degree, degree)),
  );
  $("#reading").onchange = () => {
    opened.columns.forgetUnreadable();
    opened.read();
  };
  main.target.onchange = showColumns;
  let typing;
  $("#train").oninput = () => {
    showMethod();
    main.model.setCustomValidity(main.model.validity.patternMismatch ? NAME_RULE : "");
    clearTimeout(typing);
    typing = setTimeout(hintAtName, TYPING_MS);
  };
  addEventListener("focus", () => opened && hintAtName());
  $("#train").onsubmit = (event) => {
    event.preventDefault();
    run();
  };
}

/** `options` and `roles` fill in the form, and a `lesson` says what to try. */
export async function open(file, { options = {}, roles = {}, lesson } = {}) {
  const form = formOf(() => opened.read());
  opened = new OpenFile(file, form, showTable);
  advanced.values = {};
  fill(main.target);
  main.method.selectedIndex = 0;
  main.model.setCustomValidity("");
  set({ options: { model: nameFor(file), degree: 1, ...options }, roles });
  wantedTarget = options.target;
  fill($("#lesson"), lesson).hidden = !lesson;
  $("#train fieldset").disabled = true;
  $("#train button").ariaDisabled = false;
  await opened.read();
  if (opened.file === file && main.target.length) main.target.focus({ preventScroll: true });
}

function nameFor(file) {
  const stem = file.name
    .replace(/\..*/, "")
    .replace(/[^\w-]+/g, "-")
    .replace(/^[_-]+|-$/g, "");
  return stem.slice(0, 64) || "table";
}

function set({ options = {}, roles = {} }) {
  for (const [name, value] of Object.entries(options)) {
    const input = inputOf(name);
    if (input.type === "textarea" && value && input.value) input.value += `\n${value}`;
    else input.value = value;
  }
  for (const [name, role] of Object.entries(roles)) opened.columns.choose(name, role);
  showMethod();
  hintAtName();
}

/** The form, as a message's remedies use it. `after` follows each change. */
function formOf(after) {
  return {
    takesRoles: true,
    has: (name) => takes(name) && !inputOf(name).disabled,
    takes,
    reveal: (name) => reveal(inputOf(name)),
    retry: after,
    apply(change) {
      set(change);
      after();
    },
  };
}

const trainingForm = () => formOf(() => opened.read().then(run));

/** For the notes on a model. If its table is no longer open, a remedy first asks for it. */
export function formFor(model, table) {
  if (isFor(model) && table?.file === opened.file) return trainingForm();
  const { target, method, degree, ignore, categorical } = model.options;
  const apply = async (change) => {
    const file = table?.file ?? (await chooseFile());
    const roles = Object.fromEntries([
      ...ignore.map((name) => [name, OUT]),
      ...categorical.map((name) => [name, CATEGORY]),
      ...Object.entries(change.roles ?? {}),
    ]);
    const options = { model: model.model, target, method, degree, ...change.options };
    open(file, { options, roles });
    go(TABLE);
  };
  return { takesRoles: true, has: () => false, takes, apply };
}

function showTable() {
  const { targets } = opened.columns;
  const names = targets.map(({ name }) => name);
  const guess = targets.findLast(({ type }) => type === "number")?.name ?? names.at(-1);
  const pick = [main.target.value, wantedTarget, "y", guess].find((name) => names.includes(name));
  fill(
    main.target,
    names.map((name) => new Option(name, name, false, name === pick)),
  );
  $("#train fieldset").disabled = !names.length;
  showColumns();
}

function showColumns() {
  fill($("#columns"), opened.columns.view(main.target.value));
}

function showMethod() {
  main.degree.closest("label").hidden = main.degree.disabled = main.method.value === "auto";
}

async function hintAtName() {
  if (main.model.validity.patternMismatch) return fill($("#name-hint"), NAME_RULE);
  const names = await listModels().catch(() => []); // the training itself will say what is wrong
  const effect = { false: "", if_not_worse: ", which goes live unless it is clearly worse" };
  const live = effect[advanced.values.activate] ?? " and makes it live";
  const taken = names.includes(main.model.value);
  fill($("#name-hint"), taken && `This model exists. Training adds a version${live}.`);
}

async function run() {
  const source = opened;
  if (source.training) return;
  source.training = $("#train button").ariaDisabled = true;
  // Leaving a reading option for this button has just started another reading.
  const isRead = await source.ready.then(
    () => true,
    () => false,
  );
  if (isRead && source === opened) {
    const table = { file: source.file, reading: reading.values, isOwn: true };
    const fields = Object.values(main).filter((input) => !input.disabled);
    const query = {
      ...Object.fromEntries(fields.map((input) => [input.name, input.value])),
      ...source.columns.options(main.target.value, advanced.values),
      ...advanced.values,
      ...table.reading,
    };
    await train(query, table.file, refusalForm(source), (model) => onTrained(model, table));
  }
  source.training = false;
  if (source === opened) $("#train button").ariaDisabled = false;
  hintAtName();
}

/** A refusal may come after another file was opened, whose form must not take its remedies. */
function refusalForm(source) {
  const form = trainingForm();
  const isOpen = () => source === opened;
  return {
    ...form,
    has: (name) => isOpen() && form.has(name),
    retry: () => isOpen() && form.retry(),
    apply: (change) => isOpen() && form.apply(change),
  };
}
