// The open file: how the service reads it, and the card that shows its columns.

import { latest, post } from "./api.js";
import { Columns } from "./columns.js";
import { $, fill } from "./dom.js";
import { attempt, notes } from "./messages.js";
import { count } from "./numbers.js";
import { Fields, READING } from "./options.js";

const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces" };
const LARGE_BYTES = 2 ** 20;
const nextReading = latest();

export const reading = new Fields(READING);

export class OpenFile {
  columns = new Columns();

  /** `form` takes the remedies for what goes wrong, and `onRead` is called after each reading. */
  constructor(file, form, onRead) {
    Object.assign(this, { file, form, onRead });
    reading.forgetSheets();
    reading.values = {};
    fill($("#file-name"), file.name);
    for (const part of ["#columns", "#table-status"]) fill($(part));
  }

  /** Afterwards `ready` says whether it could be read. The card keeps its size meanwhile, so that
   * nothing moves from under a click. */
  read() {
    const work = () => (this.ready = this.#preview());
    return attempt($("#table-status"), work, { form: this.form, keep: true });
  }

  async #preview() {
    const signal = nextReading();
    const uploaded = (share) => fill($("#file-facts"), `Reading… ${Math.round(100 * share)}%`);
    fill($("#file-facts"), "Reading…");
    try {
      // A key is refused only once the body has been sent, so try it on a small one first.
      if (this.file.size > LARGE_BYTES) await post("preview", {}, { data: { x: [1] } }, { signal });
      const query = { ...reading.values, ...this.columns.unreadable };
      this.#show(await post("preview", query, this.file, { signal, uploaded }));
    } catch (error) {
      if (!signal.aborted) {
        fill($("#file-facts"), "Not read");
        fill($("#columns"));
        $("#table").open = true;
      }
      throw error;
    }
  }

  #show(preview) {
    this.columns.take(preview);
    reading.offerSheets(preview.notes);
    // The list of columns already shows which are left out.
    const news = preview.notes.filter(({ code }) => code !== "column_ignored");
    if (!this.columns.targets.length) news.unshift({ code: "no_target" });
    fill($("#table-status"), notes(news, this.form));
    fill($("#file-facts"), facts(preview));
    this.onRead();
  }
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
