import { readFile } from "node:fs/promises";
import type { Saved } from "../../api/config.ts";
import type { Client } from "../client.ts";
import { isFileRefused, putFile } from "../files.ts";
import type { Plan } from "./plan.ts";

/** Carries a plan out, and gives it back as it went. Every step is a PUT, so after a failure it can be run again. */
export async function upload(client: Client, plan: Plan): Promise<Plan & { version: number }> {
  // Secrets come first, so that the config never runs without them.
  for (const [name, value] of Object.entries(plan.secrets)) await client.put(`/v1/secrets/${name}`, { value });
  const { version } = await client.put<Saved>("/v1/config", plan.document);
  const done: Plan = { ...plan, files: [], lost: [...plan.lost] };
  for (const file of plan.files) {
    try {
      await putFile(client, file.agentId, file.path, await readFile(file.source));
      done.files.push(file);
    } catch (error) {
      if (!isFileRefused(error)) throw error;
      done.lost.push({ subject: file.source, note: error.message });
    }
  }
  return { ...done, version };
}
