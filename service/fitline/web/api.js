// Calling the service. Paths are relative, so that it also works under a proxy's prefix.

import { askForKey, key } from "./key.js";

/** An RFC 9457 problem: `code`, `detail`, and perhaps `option` and `column`. */
export class Problem extends Error {
  constructor(problem) {
    super(problem.detail);
    Object.assign(this, problem);
  }

  get needsKey() {
    return this.status === 401 || this.status === 403;
  }

  /** Whether the same request may well work in a moment. */
  get isOutage() {
    return this.code === "no_answer" || this.code === "upload_stalled" || this.status >= 500;
  }
}

const cancelled = () => new Problem({ code: "cancelled", detail: "Cancelled." });

export function address(path, query = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  return url.href;
}

export const get = (path, query) => call("GET", path, { query });

export const post = (path, query, body, rest) => call("POST", path, { query, body, ...rest });

/** The reply's JSON or, with `raw`, the whole XMLHttpRequest. */
export async function call(method, path, request = {}) {
  const sentKey = key();
  const answered = await send(method, path, request);
  const { status, response } = answered;
  if (status === 204 || (status < 300 && request.raw)) return answered;
  if (status < 300) return JSON.parse(await response.text());
  if (status === 401 || (status === 403 && sentKey)) {
    const reason =
      status === 403 ? "That key may only read and predict. This needs the API key."
      : sentKey ? "That key was not accepted. Try again."
      : "Whoever runs the service can give you one.";
    if (key() !== sentKey || (await askForKey(reason))) return call(method, path, request);
  }
  if (response.type.includes("json")) throw new Problem(JSON.parse(await response.text()));
  const detail = `Something in front of the service answered with HTTP ${status}.`;
  throw new Problem({ code: status >= 500 ? "no_answer" : "not_fitline", detail });
}

// XMLHttpRequest, because fetch cannot tell how far an upload is.
function send(method, path, { query, body, headers, signal, uploaded, patience }) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw cancelled();
    const request = new XMLHttpRequest();
    const isFile = body instanceof Blob;
    request.open(method, address(path, query));
    request.responseType = "blob";
    const all = {
      // A browser guesses a file's type from its name; the service does better from its bytes.
      "Content-Type": body && (isFile ? "application/octet-stream" : "application/json"),
      Authorization: key() && `Bearer ${key()}`,
      ...headers,
    };
    for (const [name, value] of Object.entries(all)) {
      if (value) request.setRequestHeader(name, value);
    }
    if (uploaded) request.upload.onprogress = ({ loaded, total }) => uploaded(loaded / total);
    request.timeout = patience ?? 0;
    const changed = isFile ? " If the file changed since you chose it, choose it again." : "";
    request.onerror = request.ontimeout = () =>
      reject(new Problem({ code: "no_answer", detail: `The service did not answer.${changed}` }));
    request.onabort = () => reject(cancelled());
    request.onload = () => resolve(request);
    signal?.addEventListener("abort", () => request.abort());
    request.send(isFile ? body : JSON.stringify(body));
  });
}

/** For one kind of request: each call cancels the one before, and gives the next one's signal. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** A request that several cards share. It is sent when first needed, and again if it failed. */
export function shared(request) {
  let reply;
  return () =>
    (reply ??= request().catch((error) => {
      reply = null;
      throw error;
    }));
}

export const identity = ({ model, version }) => ({ model, version });
