// The user's own table with the answers added, as a download.

import { identity, latest, post } from "./api.js";
import { button, card, download, el, fileButton, fill } from "./dom.js";
import { attempt, notes, progress } from "./messages.js";
import { count } from "./numbers.js";
import { Fields, READING } from "./options.js";
import { predict } from "./predictor.js";
import { ROW_WARNINGS } from "./wording.js";

export function scorer(model) {
  const [status, reading, next] = [el("div.stack"), new Fields(READING), latest()];
  const form = reading.asForm(run);
  let file;

  async function score() {
    const cancel = button("Cancel", () => next() && fill(status));
    const move = progress(status, "Scoring", cancel);
    const [signal, uploaded] = [next(), (share) => move("Scoring", share)];
    const request = { headers: { Accept: "text/csv" }, raw: true, signal, uploaded };
    const { reply } = await predict(model, { ...reading.values, keep: "*" }, file, request);
    const scored = await inWords(reply.response);
    const read = await readingNotes(reply, signal);
    if (signal.aborted) return;
    const name = `${file.name.replace(/\..*/, "")}-predictions.csv`;
    download(scored.file, name);
    reading.offerSheets(read);
    fill(status, outcome(name, scored), notes(read, form));
  }

  /** A CSV reply has only the codes of these notes. A JSON one also names a workbook's sheets. */
  async function readingNotes(reply, signal) {
    const codes = reply.getResponseHeader("X-Table-Notes")?.split(", ") ?? [];
    if (!codes.some((code) => code.endsWith("_chosen"))) return codes.map((code) => ({ code }));
    const full = await post("predict", { ...identity(model), ...reading.values }, file, { signal });
    return full.notes.filter(({ code }) => codes.includes(code) && !(code in ROW_WARNINGS));
  }

  function run() {
    if (file) attempt(status, score, { form });
  }

  function take(chosen) {
    file = chosen;
    reading.forgetSheets();
    run();
  }

  const about =
    "Get your table back as CSV, with a prediction, its interval and any warning added.";
  const options = [el("summary", "Reading options"), el("div.fields", reading.nodes)];
  return card(
    "Score a file",
    el("p.muted", about),
    el("div.row", fileButton("Choose a file to score…", take)),
    status,
    el("details", { onchange: run }, options),
  );
}

function outcome(name, { rows, warned, counts }) {
  const reasons = [...counts].map(([warning, n]) => `${warning} (${n.toLocaleString("en")})`);
  const warnings =
    warned ?
      `${count(warned, "row")} earned a warning: ${reasons.join("; ")}.`
    : "No row earned a warning.";
  const text = `Downloaded ${name}, with ${count(rows, "prediction")}. ${warnings}`;
  return el(warned ? "p.caution" : "p.done", { role: "status" }, text);
}

/** The reply with the codes in its last column written out, and how many rows have them. */
async function inWords(reply) {
  const scored = { rows: 0, warned: 0, counts: new Map() };
  const parts = [];
  let isAscii = true;
  let isHeader = true;
  for await (const records of recordsOf(reply)) {
    const text = records.map((record) => {
      const cut = record.lastIndexOf(",") + 1;
      const [start, codes] = [record.slice(0, cut), record.slice(cut).match(/\w+/g) ?? []];
      if (isHeader) {
        isHeader = false;
        return `${record}\n`;
      }
      // A line of the file that is no row gets no answer, so the cell before the codes is empty.
      if (!start.endsWith(",,") && start !== ",") scored.rows++;
      const warnings = codes.map((code) => ROW_WARNINGS[code] ?? code.replaceAll("_", " "));
      for (const each of warnings) scored.counts.set(each, (scored.counts.get(each) ?? 0) + 1);
      if (warnings.length) scored.warned++;
      return `${start}${warnings.join("; ")}\n`;
    });
    isAscii &&= !/[^\0-\x7f]/.test(text.join(""));
    parts.push(new Blob(text));
  }
  const mark = isAscii ? "" : "\uFEFF"; // without it, Excel misreads UTF-8
  return { ...scored, file: new Blob([mark, ...parts], { type: "text/csv" }) };
}

/** The records of a CSV file, some at a time. A line end inside quotes does not end one. */
async function* recordsOf(file) {
  const reader = file.stream().pipeThrough(new TextDecoderStream()).getReader();
  let [open, isQuoted] = ["", false];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const records = [];
    let start = 0;
    for (const { 0: mark, index } of chunk.value.matchAll(/["\n]/g)) {
      if (mark === '"') isQuoted = !isQuoted;
      else if (!isQuoted) {
        records.push(open + chunk.value.slice(start, index));
        [open, start] = ["", index + 1];
      }
    }
    open += chunk.value.slice(start);
    yield records;
  }
}
