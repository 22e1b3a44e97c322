// Compiled with `tsc --strict`, beside the types that openapi-typescript made.

import createClient from "openapi-fetch";
import type { paths } from "./service.js";

declare const process: { argv: string[] };
const [baseUrl, model, houses] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl });

function version(reply?: { version: number } | { state: string }): number {
  if (!reply || !("version" in reply)) throw new Error("no version was made");
  return reply.version;
}

const line = { data: { x: [1, 2, 3, 5], y: [3, 5, 7, 11] } };
const first = await client.POST("/train", {
  params: { query: { model, degree: "auto" } },
  body: line,
});
const form = new FormData();
form.set("file", new Blob([houses]));
const second = await client.POST("/train", {
  params: { query: { model, target: "price" } },
  body: { file: houses },
  bodySerializer: () => form,
});
const third = await client.POST("/train", {
  params: { query: { model, target: "price", degree: 2 } },
  body: houses,
  bodySerializer: (text) => text,
});

const { data, error } = await client.POST("/predict", {
  params: { query: { model, interval: 0.9 } },
  body: { data: [{ area: 1650, bedrooms: 3, age: 20, city: "Oslo" }] },
});
if (error) throw new Error(error.detail);
const predictions: number[] = data.predictions;

const refused = await client.POST("/predict", { params: { query: { model } }, body: line });
const described = await client.GET("/models/{name}", { params: { path: { name: model } } });
const file = (format: "json" | "sql" | "onnx") => ({ params: { query: { model, format } } });
const sql = await client.GET("/export", { ...file("sql"), parseAs: "text" });
const onnx = await client.GET("/export", { ...file("onnx"), parseAs: "arrayBuffer" });
const json = await client.GET("/export", file("json"));
console.log(
  JSON.stringify({
    versions: [first.data, second.data, third.data].map(version),
    degree: described.data?.options.degree,
    predictions,
    lower: data.lower,
    refusal: refused.error?.code,
    sql: sql.data,
    intercept: typeof json.data === "object" && json.data.intercept,
    onnx: onnx.data?.byteLength,
  }),
);
