import { readFile } from "node:fs/promises";
import type { Saved } from "../../api/config.ts";
import { HEADER } from "../../api/export.ts";
import type { FileInfo } from "../../api/files.ts";
import { type Client, ServiceError } from "../client.ts";
import { fileRoute, isFileRefused, putFile } from "../files.ts";
import { subjectOf } from "./jobs.ts";
import type { Note } from "./note.ts";
import type { Plan } from "./plan.ts";
import type { Sender } from "./senders.ts";
import type { WorkspaceFile } from "./workspaces.ts";

/** Keeps a copy of a file that is about to get other content. An agent may have added to its notes since the last run. */
async function backUp(
  client: Client,
  agentId: string,
  { path, modifiedAtMs }: FileInfo,
  next: Buffer,
): Promise<Note[]> {
  const bytes = Buffer.from(await (await client.fetch(fileRoute(agentId, path))).arrayBuffer());
  if (bytes.equals(next)) return [];
  const backup = `${path}.${modifiedAtMs}.bak`;
  await putFile(client, agentId, backup, bytes);
  return [{ subject: `${path} of ${agentId}`, note: `The workspace had another. That is now ${backup}.` }];
}

/** Adds to `done` how it went. A file that fails does not stop the others. */
async function putFiles(client: Client, agentId: string, files: WorkspaceFile[], done: Plan): Promise<void> {
  const present = new Map((await client.list<FileInfo>(fileRoute(agentId))).map((it) => [it.path, it]));
  for (const file of files) {
    const bytes =
      file.text === undefined ? await readFile(file.source).catch((error: Error) => error) : Buffer.from(file.text);
    if (bytes instanceof Error) {
      done.lost.push({ subject: file.source, note: bytes.message });
      continue;
    }
    try {
      const earlier = present.get(file.path);
      if (earlier) done.changed.push(...(await backUp(client, agentId, earlier, bytes)));
      await putFile(client, agentId, file.path, bytes, file.executable);
      done.files.push(file);
    } catch (error) {
      if (!isFileRefused(error)) throw error;
      done.lost.push({ subject: file.source, note: error.message });
    }
  }
}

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
  const done: Plan = { ...plan, files: [], jobs: [], changed: [...plan.changed], lost: [...plan.lost] };
  for (const [agentId, files] of Map.groupBy(plan.files, (file) => file.agentId))
    await putFiles(client, agentId, files, done);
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
