// The trainings that this tab has started. They stay in view wherever the page goes, and through
// a reload.

import { Problem } from "./api.js";
import { $, button, el, fill } from "./dom.js";
import { Job } from "./jobs.js";
import { problem, progress } from "./messages.js";
import { go, linkTo, onArrival } from "./places.js";

const tray = $("#train-status");
const STAGES = {
  offline: "no connection, still trying",
  queued: "waiting for its turn",
  counting: "reading",
  encoding: "reading",
  summarising: "fitting",
};
let moves = 0; // of the user, so that a result never takes the place of other work
onArrival(() => moves++);

/** By job id: the model's `name`, whether the table was `sent` whole, and whether to `cancel`. */
const remembered = () => JSON.parse(sessionStorage.getItem("fitline-jobs") ?? "{}");

function remember(id, facts) {
  const all = remembered();
  all[id] = facts && { ...all[id], ...facts };
  sessionStorage.setItem("fitline-jobs", JSON.stringify(all));
}

/** `form` takes the remedies for a refusal, and `onTrained(model)` hears of a stored version. */
export async function train(query, file, form, onTrained) {
  for (const ended of tray.querySelectorAll(".ended")) ended.remove();
  const entry = new Entry(query.model, form);
  const { job } = entry;
  try {
    await job.reserve();
    remember(job.id, { name: query.model, cancel: job.cancelling });
    await job.send(query, file, () => remember(job.id, { sent: true }));
  } catch (error) {
    return entry.fail(error);
  }
  await entry.follow(onTrained);
}

export function resumeTrainings() {
  for (const [id, { name, sent, cancel }] of Object.entries(remembered())) {
    const entry = new Entry(name, undefined, id);
    if (cancel || !sent) entry.job.cancel();
    if (!cancel && !sent) entry.job.failure = new Problem({ code: "upload_stalled" });
    entry.follow();
  }
}

const stayedOut = ({ version, comparison }) =>
  `Version ${version} is stored, but did not go live. ${comparison.message}`;

class Entry {
  constructor(name, form, id) {
    Object.assign(this, { name, form, moves, node: el("div.training") });
    this.job = new Job((stage, share) => this.move(stage, share), id);
    this.showProgress();
    tray.append(this.node);
  }

  showProgress() {
    const cancel = () => {
      this.job.cancel();
      if (this.job.id) remember(this.job.id, { cancel: true });
      this.move("cancelling");
    };
    this.node.classList.remove("ended");
    this.bar = progress(this.node, `Training ${this.name}`, button("Cancel", cancel));
  }

  move(stage, share) {
    if (this.job.cancelling && stage !== "offline") stage = "cancelling";
    this.bar(`Training ${this.name}: ${STAGES[stage] ?? stage}`, share);
  }

  async follow(onTrained) {
    let ended;
    try {
      ended = await this.job.follow();
    } catch (error) {
      return this.lose(error, onTrained);
    }
    if (ended.result) {
      onTrained?.(ended.result);
      return this.succeed(ended.result);
    }
    if (this.job.failure) return this.fail(this.job.failure);
    const cutByCancel = this.job.cancelling && ended.error?.code === "upload_stalled";
    if (ended.error && !cutByCancel) return this.fail(new Problem(ended.error));
    this.end(el("p.news", { role: "status" }, `Cancelled ${this.name}. Nothing was stored.`));
  }

  succeed(model) {
    const tooLate = this.job.cancelling && !this.job.failure;
    if (!tooLate && this.moves === moves) {
      if (model.live === false) this.end(el("p.caution", { role: "status" }, stayedOut(model)));
      else this.end().remove();
      return go(linkTo(model));
    }
    const stored = `Version ${model.version} of ${model.model} is trained and stored.`;
    const open = el("a", { href: linkTo(model), onclick: () => this.node.remove() }, "Open it");
    const text = tooLate ? `It had finished before it could be cancelled. ${stored}` : stored;
    this.end(el(tooLate ? "p.problem" : "p.done", { role: "status" }, el("span", text), open));
  }

  fail(error) {
    this.end(problem(error, this.form, this.form?.retry));
  }

  /** The service would not say how the job is doing, which is not to say that it failed. */
  lose(error, onTrained) {
    if (error.code === "job_not_found") return this.fail(error);
    const again = () => {
      this.showProgress();
      this.follow(onTrained);
    };
    const news = el("p.news", `${this.name} may still be training.`);
    fill(this.node, news, problem(error, undefined, again));
  }

  end(message) {
    if (this.job.id) remember(this.job.id, undefined);
    const dismiss = button("×", () => this.node.remove(), ".link.dismiss");
    dismiss.ariaLabel = "Dismiss";
    this.node.classList.add("ended");
    return fill(this.node, message, dismiss);
  }
}
