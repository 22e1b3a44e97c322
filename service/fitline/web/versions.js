// A model's versions side by side, and the choice of the live one.

import { call, get } from "./api.js";
import { bar, button, card, el, fill, table } from "./dom.js";
import { attempt } from "./messages.js";
import { number, words } from "./numbers.js";

const HEADINGS = [
  "Version",
  "",
  "Test RMSE",
  "Train RMSE",
  "Target",
  "Method",
  "Degree",
  "Rows",
  "Trained",
];
const WHEN = { dateStyle: "medium", timeStyle: "short" };

/** `open(version)` shows another version; `onLive(version)` hears which one is live. */
export function versions({ model, version: shown }, open, onLive) {
  const [place, status] = [el("div"), el("div", { role: "status", tabIndex: -1 })];
  const promote = (version) =>
    attempt(status, async () => {
      await call("PUT", `models/${model}/live`, { body: { version } });
      await load();
      fill(status, el("p.done", `Version ${version} is now live.`)).focus();
    });

  async function load() {
    const { version: live, versions } = await get(`models/${model}/versions`);
    const root = (mse) => mse && Math.sqrt(mse);
    const worst = (target) =>
      Math.max(...versions.map((each) => (each.target === target ? root(each.test_mse) : 0)));
    const row = ({ version, ...entry }) => [
      version === shown ?
        [`v${version}`, el("span.muted", " (shown)")]
      : button(`v${version}`, () => open(version), ".link"),
      entry.live ?
        el("span.badge", "Live")
      : button(version < live ? "Roll back" : "Make live", () => promote(version)),
      [number(root(entry.test_mse)), bar(root(entry.test_mse) / worst(entry.target), ".test")],
      number(root(entry.train_mse)),
      entry.target,
      words(entry.method),
      entry.degree,
      number(entry.rows),
      new Date(entry.created).toLocaleString(undefined, WHEN),
    ];
    fill(place, table("All versions", HEADINGS, versions.toReversed().map(row)));
    onLive(live);
  }

  attempt(place, load);
  return card(
    "Versions",
    el("p.muted", "The live version answers requests that name none."),
    place,
    status,
  );
}
