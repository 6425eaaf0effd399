import { readFile } from "node:fs/promises";
import type { Saved } from "../../api/config.ts";
import { HEADER } from "../../api/export.ts";
import { type Client, ServiceError } from "../client.ts";
import { isFileRefused, putFile } from "../files.ts";
import { subjectOf } from "./jobs.ts";
import type { Plan } from "./plan.ts";
import type { Sender } from "./senders.ts";

/** An import is the one route that approves a sender who has not asked. */
async function putSenders(client: Client, senders: Sender[]): Promise<void> {
  const records = senders.map((sender) => ({ ...sender, senderName: null, requestedAtMs: Date.now() }));
  const lines = [HEADER, ...records.map((record) => ({ type: "record", name: "pairing", record })), { type: "end" }];
  const body = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const headers = { "content-type": "application/x-ndjson" };
  await (await client.fetch("/v1/import", { method: "POST", headers, body })).arrayBuffer();
}

/** Carries a plan out, and gives it back as it went. Every step replaces what it made before, so it can be run again. */
export async function upload(client: Client, plan: Plan): Promise<Plan & { version: number }> {
  // Secrets come first, so that the config never runs without them.
  for (const [name, value] of Object.entries(plan.secrets)) await client.put(`/v1/secrets/${name}`, { value });
  const { version } = await client.put<Saved>("/v1/config", plan.document);
  const done: Plan = { ...plan, files: [], jobs: [], lost: [...plan.lost] };
  for (const file of plan.files) {
    try {
      const bytes = file.text === undefined ? await readFile(file.source) : Buffer.from(file.text);
      await putFile(client, file.agentId, file.path, bytes, file.executable);
      done.files.push(file);
    } catch (error) {
      if (!isFileRefused(error)) throw error;
      done.lost.push({ subject: file.source, note: error.message });
    }
  }
  if (plan.senders.length > 0) await putSenders(client, plan.senders);
  // Jobs come last, so that one which is due finds its files.
  for (const job of plan.jobs) {
    try {
      await client.put(`/v1/cron/${encodeURIComponent(job.id)}`, job.definition);
      done.jobs.push(job);
    } catch (error) {
      // The key has done the steps above, so this is about the job: its time has passed, or its chat is gone.
      if (!(error instanceof ServiceError) || error.status >= 429) throw error;
      done.lost.push({ subject: subjectOf(job.id, job.definition.name), note: error.message });
    }
  }
  return { ...done, version };
}
