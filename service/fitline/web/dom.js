// Building elements. Children are always added as text or nodes, so nothing is ever read as HTML.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `el("p.note", {title: "..."}, "text", node)`. The properties may be left out. */
export function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
  return node;
}

export const button = (text, onclick, style = "") =>
  el(`button${style}`, { type: "button", onclick }, text);

export const card = (title, ...children) =>
  el("section.card", { ariaLabel: title }, el("h2", title), children);

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el("form", { onsubmit }, children);
}

/** A table that scrolls by keyboard too. Each row's first cell is its heading. */
export function table(label, headings, rows) {
  const head = el(
    "tr",
    headings.map((text) => el("th", { scope: "col" }, text)),
  );
  const body = rows.map(([first, ...rest]) =>
    el(
      "tr",
      el("th", { scope: "row" }, first),
      rest.map((cell) => el("td", cell)),
    ),
  );
  const content = el("table", el("thead", head), el("tbody", body));
  return el("div.scroll", { tabIndex: 0, role: "region", ariaLabel: label }, content);
}

/** A bar that fills `share` of its track. */
export function bar(share, style = "") {
  const ink = el(`i${style}`);
  ink.style.width = `${100 * (share || 0)}%`;
  return el("span.bar", ink);
}

export function fileButton(text, take) {
  const input = el("input", { type: "file", hidden: true });
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // or choosing the same file again would do nothing
    if (file) take(file);
  };
  return [button(text, () => input.click()), input];
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
