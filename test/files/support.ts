import { readFileSync } from "node:fs";
import { join } from "node:path";

export const sample = (name) => readFileSync(join(import.meta.dirname, "samples", name));

export const inline = (name, bytes = sample(name)) => ({
  name,
  content: Buffer.from(bytes).toString("base64"),
  encoding: "base64",
});

export async function upload(covey, name, body = sample(name), headers = {}) {
  const response = await covey.fetch(`/v1/files?name=${encodeURIComponent(name)}`, { method: "POST", body, headers });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error.message), { status: response.status });
  return answer.id;
}
