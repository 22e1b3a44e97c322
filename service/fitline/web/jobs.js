// A training as a job. The job is reserved before its table is sent, so the page can always ask the
// service what became of it, and reports nothing else.

import { call, post } from "./api.js";

const FIRST_WAIT_MS = 40; // most trainings are over at once
const LONGEST_WAIT_MS = 500;
const PATIENCE_MS = 15_000; // a dead connection may never report that it is

const pause = (ms, signal) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal.onabort = resolve;
  });
const isOver = ({ state }) => !["queued", "running"].includes(state);

export class Job {
  #cancelling = false;
  #asking = new AbortController();

  /** `progress(stage, share)` hears how far it is. `id` is given for a job from before a reload. */
  constructor(progress, id) {
    Object.assign(this, { progress, id });
  }

  get cancelling() {
    return this.#cancelling;
  }

  async reserve() {
    this.id = (await post("jobs")).id;
  }

  /** `onSent` is called once the last byte has left. */
  async send(query, file, onSent) {
    if (this.#cancelling) return;
    let sent = false;
    const uploaded = (share) => {
      sent = share === 1;
      if (sent) onSent();
      this.progress("uploading", share);
    };
    const request = { headers: { "Job-Id": this.id }, signal: this.#asking.signal, uploaded };
    try {
      await post("train", query, file, request);
    } catch (error) {
      // With no answer to a table that was sent whole, only the job can tell what happened.
      if (error.code === "cancelled" || (error.code === "no_answer" && sent)) return;
      this.failure = error;
      this.#cancelling = true;
      if (error.code !== "no_answer") throw error;
    }
  }

  /** Drop whatever request is under way, so that the next one cancels the job. */
  cancel() {
    this.#cancelling = true;
    this.#asking.abort();
    this.#asking = new AbortController();
  }

  /** The job as it ended. It keeps asking through any outage. */
  async follow() {
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(1.5 * wait, LONGEST_WAIT_MS)) {
      try {
        const request = { patience: PATIENCE_MS, signal: this.#asking.signal };
        const method = this.#cancelling ? "DELETE" : "GET";
        const job = await call(method, `jobs/${this.id}`, request);
        if (isOver(job)) return job;
        this.progress(job.stage ?? job.state, job.progress);
      } catch (error) {
        if (error.code === "cancelled") continue;
        if (!error.isOutage) throw error;
        this.progress("offline");
      }
      await pause(wait, this.#asking.signal);
    }
  }
}
