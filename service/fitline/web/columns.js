// The columns of a table, and the part that each is to play.

import { el, table } from "./dom.js";
import { count, day, number } from "./numbers.js";

const OUT = "Left out";
const CATEGORY = "Category";
const ROLES = {
  number: ["Number", CATEGORY],
  date: ["Date", CATEGORY],
  identifier: ["Feature", CATEGORY],
  category: [CATEGORY],
  text: [CATEGORY],
};

export class Columns {
  /** `chosen` maps names to the roles that the user picked; it outlives a second reading. */
  constructor({ table, first }, chosen) {
    Object.assign(this, { all: table.columns, first: new Map(Object.entries(first)), chosen });
  }

  get targets() {
    const numeric = ({ type }) => type === "number" || type === "identifier";
    return this.all.filter(numeric);
  }

  roles({ type }) {
    return [...(ROLES[type] ?? []), OUT];
  }

  role(column) {
    const [chosen, roles] = [this.chosen.get(column.name), this.roles(column)];
    // Like training, fall back on a time trend when there is only the target besides.
    const trend = column.type === "date" && this.first.size <= 1;
    return (
      roles.includes(chosen) ? chosen
      : column.used || trend ? roles[0]
      : OUT
    );
  }

  /** The training options that say no more than how the roles differ from the usual. */
  options(...apart) {
    const rest = this.all.filter(({ name }) => !apart.includes(name));
    const names = (test) => rest.filter(test).map(({ name }) => name);
    const [isIn, isCategory] = [(c) => this.role(c) !== OUT, (c) => this.role(c) === CATEGORY];
    const categorical = names((c) => isCategory(c) && c.type !== "category");
    if (rest.some((c) => !c.used && isIn(c) && !isCategory(c))) {
      return { categorical, features: names(isIn) };
    }
    const mightBeUsed = (c) => c.used || c.type === "unread" || c.type === "date";
    return { categorical, ignore: names((c) => !isIn(c) && mightBeUsed(c)) };
  }

  view(target) {
    const rows = this.all.map((column) => [
      column.name,
      column.name === target ? el("span.badge", "To predict") : this.picker(column),
      el("span.muted", column.type, column.gaps > 0 && `, ${count(column.gaps, "gap")}`),
      el(
        "span.values",
        (this.first.get(column.name) ?? []).map((v) => el("span", cell(v, column))),
      ),
    ]);
    return table("Columns", ["Column", "Use as", "Read as", "First values"], rows);
  }

  picker(column) {
    const option = (role) => new Option(role, role, false, role === this.role(column));
    const onchange = (event) => this.chosen.set(column.name, event.target.value);
    const ariaLabel = `Use ${column.name} as`;
    return el("select", { ariaLabel, onchange }, this.roles(column).map(option));
  }
}

function cell(value, { type }) {
  if (typeof value === "string" || value === null) return value ?? number(value);
  return type === "date" ? day(value) : String(+value.toPrecision(12));
}
