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

/** The file that the user picks. It never settles if they pick none. */
export function chooseFile() {
  const input = el("input", { type: "file" });
  return new Promise((resolve) => {
    input.onchange = () => resolve(input.files[0]);
    input.click();
  });
}

export const fileButton = (text, take) => button(text, async () => take(await chooseFile()));

/** Open the folds around a field, and put the cursor in it. */
export function reveal(input) {
  for (let fold = input; (fold = fold.parentElement.closest("details"));) fold.open = true;
  input.focus();
}

/** Whether the user agrees to something that cannot be undone. */
export function confirmed(question, consequence, verb) {
  const buttons = [
    el("button.danger", { value: "yes" }, verb),
    el("button", { autofocus: true }, "Keep it"),
  ];
  const content = [el("h2", question), el("p.muted", consequence), el("div.row", buttons)];
  const dialog = el("dialog", { ariaLabel: question }, el("form", { method: "dialog" }, content));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
