// Form fields for the API's options, made from its OpenAPI description.

import { get } from "./api.js";
import { el, reveal } from "./dom.js";
import { words } from "./numbers.js";

const { paths } = await get("openapi.json");

export const parameters = (method, path) =>
  (paths[path]?.[method].parameters ?? []).filter((parameter) => parameter.in === "query");

export const schemaOf = (method, path, name) =>
  parameters(method, path).find((parameter) => parameter.name === name)?.schema;

const takes = (path) => (parameter) => schemaOf("post", path, parameter.name);

/** What any route that is sent a table may be told about it. */
export const READING = parameters("post", "/preview").filter(takes("/predict"));

const SPOKEN = { true: "Yes", false: "No", ".": "Point: 1,234.5", ",": "Comma: 1.234,5" };
let made = 0;

/** Fields for some `parameters`. One left blank is not sent, so the defaults are the service's. */
export class Fields {
  constructor(parameters) {
    this.inputs = new Map(parameters.map((parameter) => [parameter.name, input(parameter)]));
    this.lists = new Set(parameters.filter((p) => p.schema.type === "array").map((p) => p.name));
    this.nodes = parameters.map((parameter) => field(parameter, this.inputs.get(parameter.name)));
  }

  get values() {
    const given = [...this.inputs].filter(([, { value }]) => value !== "");
    return Object.fromEntries(
      given.map(([name, { value }]) => [name, this.lists.has(name) ? lines(value) : value]),
    );
  }

  set values(values) {
    for (const [name, input] of this.inputs) input.value = [values[name] ?? []].flat().join("\n");
  }

  forgetSheets() {
    this.#replaceSheet(el("input", { autocomplete: "off" }));
  }

  /** Once a note has named a workbook's sheets, they need not be typed. */
  offerSheets(notes) {
    const names = notes.find(({ code }) => code === "sheet_chosen")?.choices;
    const options = names?.map((name) => new Option(name, name));
    if (options) this.#replaceSheet(el("select", options));
  }

  #replaceSheet(input) {
    const old = this.inputs.get("sheet");
    for (const attribute of ["name", "aria-describedby"]) {
      input.setAttribute(attribute, old.getAttribute(attribute));
    }
    old.replaceWith(input);
    this.inputs.set("sheet", input);
  }

  /** These fields as the form that a message's remedies act on. */
  asForm(retry) {
    const has = (name) => this.inputs.has(name);
    const apply = ({ options }) => {
      for (const [name, value] of Object.entries(options)) this.inputs.get(name).value = value;
      retry();
    };
    return { has, takes: has, apply, reveal: (name) => reveal(this.inputs.get(name)) };
  }
}

const lines = (text) => text.split("\n").filter(Boolean);

/** The few values that an option can have, unless it takes a number or free text. */
function choicesOf(schema) {
  if (schema.type === "boolean") return ["true", "false"];
  if (!schema.anyOf) return schema.enum;
  const parts = schema.anyOf.map(choicesOf);
  return parts.every(Boolean) && parts.flat();
}

function input({ name, schema, description }) {
  const usual = description.match(/Default: `(.*)`\.$/)?.[1];
  const choices = choicesOf(schema);
  const spoken = (choice) => SPOKEN[choice] ?? words(choice);
  if (choices) {
    const blank = new Option(usual ? `${spoken(usual)} (default)` : "Detect", "");
    const others = choices.filter((choice) => choice !== usual);
    return el(
      "select",
      { name },
      blank,
      others.map((each) => new Option(spoken(each), each)),
    );
  }
  if (schema.type === "array") return el("textarea", { name, rows: 1, placeholder: "One a line" });
  return el("input", { name, placeholder: usual ?? "", autocomplete: "off" });
}

function field({ name, description }, input) {
  const parts = description.replace(/ Default: .*/, "").split("`");
  const text = parts.map((part, i) => (i % 2 ? el("code", part) : part));
  const hint = el("small", { id: `hint-${made++}` }, text);
  input.setAttribute("aria-describedby", hint.id);
  return el("div", el("label", words(name), input), hint);
}
