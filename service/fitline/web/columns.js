// The columns of a table, and the part that each is to play.

import { el, table } from "./dom.js";
import { count, measure } from "./numbers.js";

export const OUT = "Left out";
export const CATEGORY = "Category";
const TIME = "Time";
const GROUP = "Group";
const FIRST_VALUES = 3;
export const FEATURE = "Feature";
export const TREND = "Time and trend";
const ROLES = {
  number: ["Number", CATEGORY, TIME, GROUP],
  date: ["Date", CATEGORY, TIME, TREND, GROUP],
  identifier: [FEATURE, CATEGORY, GROUP],
  category: [CATEGORY, GROUP],
  text: [CATEGORY, GROUP],
};
// What the service is told. Only one column can be the time, and only one the group.
const SPLITS = { [TIME]: "time", [TREND]: "time", [GROUP]: "group" };
const ABOUT_SPLITS =
  "With a Time column, the model is tested on the latest rows. With a Group column, such as a " +
  "customer, it is tested on groups that it has not seen.";

export class Columns {
  #chosen = new Map(); // the roles that the user picked, which outlive a second reading
  #unreadable = new Map(); // those that were picked so that the table could be read at all
  all = [];

  take({ table, columns, time, group }) {
    const details = new Map(columns.map((column) => [column.name, column]));
    this.all = table.columns.map((column) => ({ ...column, ...details.get(column.name) }));
    this.found = { time, group };
  }

  /** Give a role from outside the list, as a remedy does. */
  choose(name, role) {
    this.#pick(name, role);
    if (role === OUT || role === CATEGORY) this.#unreadable.set(name, role);
  }

  forgetUnreadable() {
    for (const name of this.#unreadable.keys()) this.#chosen.delete(name);
    this.#unreadable.clear();
  }

  /** The options that a reading needs. */
  get unreadable() {
    const named = (wanted) =>
      [...this.#unreadable].filter(([, role]) => role === wanted).map(([name]) => name);
    return { ignore: named(OUT), categorical: named(CATEGORY) };
  }

  get targets() {
    return this.all.filter(
      ({ type, boolean }) => ["number", "identifier"].includes(type) || boolean,
    );
  }

  /** The training options that say no more than how the roles differ from the usual. */
  options(target, { weight, shuffle, seed }) {
    const [apart, shuffles] = [[target, weight], shuffle || seed];
    const rest = this.all.filter(({ name }) => !apart.includes(name));
    const names = (test) => rest.filter((c) => test(c, this.#role(c))).map(({ name }) => name);
    const isFeature = ({ type }, role) =>
      role === TIME ? type === "number" : role !== OUT && role !== GROUP;
    const isCoded = ({ type, name }) => type !== "category" || this.#unreadable.has(name);
    const options = { categorical: names((c, role) => role === CATEGORY && isCoded(c)) };
    if (names((c, role) => !c.used && role !== CATEGORY && isFeature(c, role)).length) {
      options.features = names(isFeature);
    } else {
      const mightBeUsed = (c) => c.used || c.type === "unread" || c.type === "date";
      options.ignore = names((c, role) => role === OUT && mightBeUsed(c));
    }
    const holder = (split) => names((_, role) => SPLITS[role] === split)[0] ?? null;
    const [time, group] = [holder("time"), holder("group")];
    // Naming a group or a shuffle stops the service from looking for a time, so then both are named.
    if (time !== this.found.time || group !== this.found.group || (time && shuffles)) {
      Object.assign(options, { time: time ?? "none", group: group ?? "none" });
    }
    return options;
  }

  view(target) {
    this.pickers = new Map();
    const rows = this.all.map((column) => [
      column.name,
      column.name === target ? el("span.badge", "To predict") : this.#picker(column),
      el("span.muted", column.type, column.gaps > 0 && `, ${count(column.gaps, "gap")}`),
      range(column),
      el(
        "span.values",
        (column.first ?? []).slice(0, FIRST_VALUES).map((value) => el("span", cell(value, column))),
      ),
    ]);
    const headings = ["Column", "Use as", "Read as", "Range", "First values"];
    return [table("Columns", headings, rows), el("small", ABOUT_SPLITS)];
  }

  #role(column) {
    const [chosen, roles] = [this.#chosen.get(column.name), rolesOf(column)];
    if (roles.includes(chosen)) return chosen;
    const isTaken = (split) => [...this.#chosen.values()].some((role) => SPLITS[role] === split);
    // Like training, fall back on a time trend when there is only the target besides.
    const isTrend = column.type === "date" && this.all.filter(({ used }) => used).length <= 1;
    if (column.name === this.found.time && !isTaken("time")) return isTrend ? TREND : TIME;
    if (column.name === this.found.group && !isTaken("group")) return GROUP;
    return column.used || isTrend ? roles[0] : OUT;
  }

  #pick(name, role) {
    for (const [other, held] of this.#chosen) {
      if (SPLITS[role] && SPLITS[held] === SPLITS[role]) this.#chosen.delete(other);
    }
    this.#chosen.set(name, role);
  }

  #picker(column) {
    const option = (role) => new Option(role, role, false, role === this.#role(column));
    const onchange = ({ target }) => {
      this.#pick(column.name, target.value);
      for (const [other, picker] of this.pickers) picker.value = this.#role(other);
    };
    const ariaLabel = `Use ${column.name} as`;
    this.pickers.set(column, el("select", { ariaLabel, onchange }, rolesOf(column).map(option)));
    return this.pickers.get(column);
  }
}

const rolesOf = ({ type }) => [...(ROLES[type] ?? []), OUT];

function range(column) {
  if (column.levels) return count(column.levels, "level");
  if (column.low == null) return "";
  return `${cell(column.low, column)} to ${cell(column.high, column)}`;
}

function cell(value, { type, unit }) {
  if (typeof value === "string") return value;
  return measure(value, { kind: type, unit }, 12);
}
