// A version as a file for another system.

import { call, identity } from "./api.js";
import { button, card, download, el } from "./dom.js";
import { attempt } from "./messages.js";
import { schemaOf } from "./options.js";

const DIALECTS = { sqlite: "SQLite", duckdb: "DuckDB", postgres: "PostgreSQL" };

export function exporter(model) {
  const status = el("div");
  const dialects = schemaOf("get", "/export", "dialect")?.enum ?? [];
  const options = dialects.map((name) => new Option(DIALECTS[name] ?? name, name));
  const dialect = el("select", { ariaLabel: "Database, for SQL" }, options);
  const save = (format) =>
    attempt(status, async () => {
      const query = { ...identity(model), format };
      if (format === "sql" && dialect.value) query.dialect = dialect.value;
      const { response } = await call("GET", "export", { query, raw: true });
      download(response, `${model.model}-v${model.version}.${format}`);
    });
  const offer = (format) => [
    button(format.toUpperCase(), () => save(format)),
    format === "sql" && options.length > 0 && dialect,
  ];
  const about = "Take this version to a database or another runtime. It predicts the same there.";
  const formats = schemaOf("get", "/export", "format").enum;
  return card("Export", el("p.muted", about), el("div.row.exports", formats.map(offer)), status);
}
