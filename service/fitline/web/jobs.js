// A training as a job, followed to its end.

import { Problem, call, cancelled, post } from "./api.js";

const FIRST_WAIT_MS = 40; // most trainings are over at once
const LONGEST_WAIT_MS = 500;

/** The trained model. `progress(stage, share)` hears how far it is; `stop` is an AbortSignal. */
export async function train(query, file, progress, stop) {
  // Once the table is sent the job exists, so its id is needed even to cancel it.
  const upload = new AbortController();
  let sent = 0;
  stop.addEventListener("abort", () => sent < 1 && upload.abort());
  let job = await post("train", query, file, {
    headers: { Prefer: "respond-async" },
    signal: upload.signal,
    uploaded: (share) => progress("uploading", (sent = share)),
  });
  if (!job.state) return job;

  for (let wait = FIRST_WAIT_MS; ["queued", "running"].includes(job.state); wait *= 1.5) {
    progress(job.stage ?? job.state, job.progress);
    await new Promise((resolve) => setTimeout(resolve, Math.min(wait, LONGEST_WAIT_MS)));
    job = await call(stop.aborted ? "DELETE" : "GET", `jobs/${job.id}`);
  }
  if (job.result) return job.result;
  throw job.error ? new Problem(job.error) : cancelled();
}
