// From a chosen file to a trained model: how it was read, what to learn, and the wait.

import { latest, post } from "./api.js";
import { Columns } from "./columns.js";
import { $, button, el, fill } from "./dom.js";
import { train } from "./jobs.js";
import { attempt, notes, problem, progress } from "./messages.js";
import { count, words } from "./numbers.js";
import { Fields, READING, parameters, schemaOf } from "./options.js";

const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces" };
const DEGREES = { 0: "0: the mean alone", 1: "1: straight", auto: "Choose for me" };
const main = {
  target: $("#target"),
  method: $("#method"),
  degree: $("#degree"),
  model: $("#name"),
};
const elsewhere = [...Object.keys(main), "features", "source"];
const reading = new Fields(READING);
const advanced = new Fields(
  parameters("post", "/train").filter(
    ({ name }) => !elsewhere.includes(name) && !schemaOf("post", "/preview", name),
  ),
);
const nextReading = latest();
let file, columns, chosen, unread;

export const inputs = [
  ...reading.inputs.values(),
  ...advanced.inputs.values(),
  main.method,
  main.degree,
];

/** `onTrained(model, table)` gets each result; `exists(name)` says whether a name is taken. */
export function prepare(onTrained, exists) {
  for (const [name, input] of Object.entries(main)) input.name = name;
  fill($("#reading .fields"), reading.nodes);
  fill($("#advanced .fields"), advanced.nodes);
  fill(
    main.method,
    schemaOf("post", "/train", "method").enum.map((m) => new Option(words(m), m)),
  );
  const degrees = ["auto", ...Array(31).keys()];
  fill(
    main.degree,
    degrees.map((degree) => new Option(DEGREES[degree] ?? degree, degree)),
  );
  $("#reading").onchange = () => {
    unread = [];
    read();
  };
  main.target.onchange = showColumns;
  $("#train").oninput = () => {
    const live = advanced.values.activate ? "" : " and makes it live";
    const taken = exists(main.model.value);
    fill($("#name-hint"), taken && `This model exists. Training adds a version${live}.`);
  };
  $("#train").onsubmit = (event) => {
    event.preventDefault();
    if (!$("#train fieldset").disabled) run(onTrained);
  };
}

export async function open(newFile, options = {}) {
  [file, columns, chosen, unread] = [newFile, null, new Map(), []];
  reading.values = advanced.values = {};
  const stem = file.name
    .replace(/\..*/, "")
    .replace(/[^\w-]+/g, "-")
    .replace(/^[_-]+|-$/g, "");
  main.model.value = stem.slice(0, 64) || "table";
  main.method.value = options.method ?? main.method.options[0].value;
  main.degree.value = options.degree ?? 1;
  fill(main.target);
  fill($("#file-name"), file.name);
  $("#table").hidden = $("aside").hidden = false;
  $("#table").open = true;
  $("#train").oninput();
  if (await read()) main.target.focus({ preventScroll: true });
}

function read() {
  const status = $("#table-status");
  const move = progress(status, "Reading");
  for (const part of ["#columns", "#file-facts", "#train-status"]) fill($(part));
  $("#train fieldset").disabled = true;
  const uploaded = (share) => move("reading", share);
  const work = async () => {
    const query = { ...reading.values, ignore: unread };
    const preview = await post("preview", query, file, { signal: nextReading(), uploaded });
    columns = new Columns(preview, chosen);
    // The list of columns already shows which are left out.
    const news = preview.notes.filter(({ code }) => code !== "column_ignored");
    fill(status, notes(news, inputs));
    fill($("#file-facts"), facts(preview));
    offerTargets();
    showColumns();
    if (!main.target.length) {
      const why =
        "No column holds numbers, so there is nothing to predict. If one should, set decimal or set delimiter.";
      status.append(notes([{ message: why }], inputs));
    }
    $("#train fieldset").disabled = !main.target.length;
    return true;
  };
  return attempt(status, work, (error) => {
    const skip = () => unread.push(error.column) && read();
    return problem(error, inputs, error.column && button("Leave the column out", skip, ".link"));
  });
}

function facts({ rows, table }) {
  const { format, sheet, delimiter, charset, header_line: header } = table;
  return [
    count(rows, "row"),
    count(table.columns.length, "column"),
    format.toUpperCase() + (delimiter ? ` with ${DELIMITERS[delimiter] ?? delimiter}` : ""),
    sheet && `sheet ${sheet}`,
    charset,
    header === null ? "no header" : header > 1 && `header on line ${header}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function offerTargets() {
  const names = columns.targets.map(({ name }) => name);
  const guess = columns.targets.findLast(({ used }) => used)?.name;
  const pick = [main.target.value, "y", guess].find((name) => names.includes(name));
  fill(
    main.target,
    names.map((name) => new Option(name, name, false, name === pick)),
  );
}

const showColumns = () => fill($("#columns"), columns.view(main.target.value));

async function run(onTrained) {
  const [status, stop, before] = [
    $("#train-status"),
    new AbortController(),
    document.activeElement,
  ];
  const table = { file, reading: reading.values };
  const query = {
    ...Object.fromEntries(Object.entries(main).map(([name, input]) => [name, input.value])),
    ...columns.options(main.target.value, advanced.values.weight),
    ...advanced.values,
    ...table.reading,
  };
  const cancel = button("Cancel", () => stop.abort());
  const move = progress(status, "Uploading", cancel);
  $("#train fieldset").disabled = true;
  cancel.focus();
  try {
    const model = await train(query, file, move, stop.signal);
    fill(status);
    if (table.file === file) $("#table").open = false;
    await onTrained(model, table);
  } catch (error) {
    const stopped = el("p.muted", { role: "status" }, "Cancelled. Nothing was stored.");
    fill(status, error.code === "cancelled" ? stopped : problem(error, inputs));
  }
  $("#train fieldset").disabled = !main.target.length;
  $("#train").oninput();
  if (document.activeElement === document.body) before.focus();
}
