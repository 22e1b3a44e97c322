// A model's versions: to open, compare, make live and delete.

import { call, get } from "./api.js";
import { changes, comparison } from "./comparison.js";
import { bar, button, card, confirmed, el, fill, table } from "./dom.js";
import { attempt } from "./messages.js";
import { describe, modelPath } from "./models.js";
import { count, number, root } from "./numbers.js";
import { HOME, go, linkTo } from "./places.js";
import { METHODS } from "./wording.js";

const HEADINGS = ["Version", "", "Test RMSE", "What changed", "Trained", ""];
const WHEN = { dateStyle: "medium", timeStyle: "short" };
const AT_A_TIME = 10; // each costs a request, to say what it changed

/** `onLive(version)` hears which one is live. */
export function versions(shown, onLive) {
  const { model } = shown;
  const path = modelPath(model);
  const [place, compared] = [el("div.stack"), el("div")];
  const status = el("div", { role: "status", tabIndex: -1 });
  const described = new Map([[shown.version, shown]]);
  let limit = AT_A_TIME;

  function description(version) {
    if (!described.has(version)) described.set(version, describe(model, version));
    return described.get(version);
  }

  const promote = (version) =>
    attempt(status, async () => {
      await call("PUT", `${path}/live`, { body: { version } });
      await load();
      fill(status, el("p.done", `Version ${version} is now live.`)).focus();
    });

  async function remove(version) {
    const question = `Delete version ${version} of ${model}?`;
    if (!(await confirmed(question, "This cannot be undone.", "Delete"))) return;
    attempt(status, async () => {
      await call("DELETE", path, { query: { version } });
      if (version === shown.version) return go(linkTo({ model }));
      await load();
      fill(compared);
      fill(status, el("p.done", `Version ${version} is deleted.`)).focus();
    });
  }

  async function removeAll() {
    const consequence = "Every version goes, and programs that use it stop getting predictions.";
    if (!(await confirmed(`Delete ${model}?`, consequence, "Delete"))) return;
    attempt(status, async () => {
      await call("DELETE", path);
      go(HOME);
    });
  }

  const compare = (version) =>
    attempt(compared, async () => {
      fill(compared, comparison(await description(version), shown));
      compared.firstChild.focus();
    });

  function changeCell(entry, earlier) {
    const first = `${METHODS[entry.method]} · ${entry.target} from ${count(entry.rows, "row")}`;
    const cell = el("span.change", first);
    if (earlier) {
      const both = Promise.all([earlier, entry].map(({ version }) => description(version)));
      // A damaged version cannot be described, and its row must still offer to delete it.
      both.then((pair) => fill(cell, changes(...pair))).catch(() => {});
    }
    return cell;
  }

  async function load() {
    const { version: live, versions: oldestFirst } = await get(`${path}/versions`);
    const all = oldestFirst.toReversed();
    const worst = (target) =>
      Math.max(...all.map((each) => (each.target === target ? root(each.test_mse) : 0)));
    const row = (entry, index) => {
      const { version, test_mse: mse } = entry;
      const isShown = version === shown.version;
      const link = el("a", { href: linkTo({ model, version }) }, `v${version}`);
      const promoter = button(version < live ? "Roll back" : "Make live", () => promote(version));
      const isDeletable = !entry.live && all.length > 1;
      return [
        [link, isShown && el("span.muted", " (shown)")],
        entry.live ? el("span.badge", "Live") : promoter,
        [number(root(mse)), bar(root(mse) / worst(entry.target), ".test")],
        changeCell(entry, all[index + 1]),
        new Date(entry.created).toLocaleString(undefined, WHEN),
        el(
          "span.actions",
          !isShown && button("Compare", () => compare(version), ".link"),
          isDeletable && button("Delete", () => remove(version), ".link"),
        ),
      ];
    };
    const showMore = () => {
      limit += AT_A_TIME;
      attempt(status, load);
    };
    const footer = el(
      "div.row",
      all.length > limit && button(`Show older (${all.length - limit})`, showMore),
      button("Delete the model", removeAll),
    );
    fill(place, table("All versions", HEADINGS, all.slice(0, limit).map(row)), footer);
    onLive(live);
  }

  attempt(place, load);
  const about = "The live version answers requests that name none.";
  return card("Versions", el("p.muted", about), place, compared, status);
}
