import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { entriesOf, isTable, type Table, valueAt } from "../../config/document.ts";
import type { Config } from "../../config/schema.ts";
import type { State } from "./database.ts";
import { readText } from "./files.ts";
import type { Note } from "./note.ts";
import { parseQuietly } from "./secret-refs.ts";

/** A job as OpenClaw stores it. */
export interface StoredJob extends Table {
  id: string;
  name?: string;
  declarationKey?: string;
  schedule?: Table;
  payload?: Table;
  delivery?: Table;
  /** The job's own notes, which the database has in another table. A heartbeat's are its checklist. */
  scratch?: string | null | undefined;
}

export interface Job {
  id: string;
  /** The body of `PUT /v1/cron/{id}`. */
  definition: Table;
}

/** Jobs that OpenClaw makes for features of its own. */
const HOUSEKEEPING = /^(?:memory-core|skill-collection-review):/;
/** Settings that change what a job does, and that Covey lacks. */
const UNSUPPORTED = [
  "pacing",
  "scratch",
  "failureAlert",
  "payload.fallbacks",
  "delivery.failureDestination",
  "delivery.completionDestination",
];

export const subjectOf = (id: string, name: unknown): string => `job ${JSON.stringify(name ?? id)}`;

const text = z.string().nullish();
const id = z.union([z.string(), z.number()]).nullish();
const part = z.object({ kind: text, toolsAllow: z.union([text, z.array(z.string())]).optional() }).nullish();
/** The fields that a migration itself reads. The service checks the others. */
const jobSchema = z.object({
  id,
  jobId: id,
  agentId: text,
  declarationKey: text,
  sessionTarget: text,
  sessionKey: text,
  scratch: text,
  schedule: part,
  payload: part,
});

function checked(job: unknown, what: string): StoredJob {
  const { data, error } = jobSchema.safeParse(job);
  if (data) return { ...(job as Table), id: String(data.id ?? data.jobId) };
  const faults = error.issues.map(({ path, message }) => `${path.join(".") || "the job"}: ${message}`);
  throw new Error(`${what} is not as OpenClaw writes one. ${faults.join("; ")}`);
}

/** Before OpenClaw had its database, the jobs were in `cron/jobs.json`. */
export function readJobs(folder: string, state: State): StoredJob[] {
  if (state.jobs) {
    const jobs = state.jobs.map((row) => checked(parseQuietly(String(row.job_json), "A stored job"), "A stored job"));
    return jobs.map((job) => ({ ...job, scratch: state.scratch?.find((row) => row.job_id === job.id)?.content }));
  }
  const file = join(folder, "cron", "jobs.json");
  const jobs = existsSync(file) ? valueAt(parseQuietly(readText(file), file), ["jobs"]) : undefined;
  return entriesOf(jobs).flatMap(([, job]) => (isTable(job) ? checked(job, `A job in ${file}`) : []));
}

function pick(table: Table | undefined, keys: string[]): Table {
  return Object.fromEntries(Object.entries(table ?? {}).filter(([key]) => keys.includes(key)));
}

function whyLost({ declarationKey = "", schedule, payload, trigger }: StoredJob): string | undefined {
  if (HOUSEKEEPING.test(declarationKey)) return "It is OpenClaw's own housekeeping, which Covey does not have.";
  if (!["at", "every", "cron"].includes(String(schedule?.kind))) return `Covey has no ${schedule?.kind} schedules.`;
  if (!["agentTurn", "systemEvent"].includes(String(payload?.kind))) return `Covey has no ${payload?.kind} jobs.`;
  return trigger ? "It runs only when its trigger script says so, and Covey has no triggers." : undefined;
}

/** The direct chat of the first owner whose channel carries over, on that channel if one is named. */
function ownerChat(config: Config, wanted: unknown): Table | undefined {
  return entriesOf(valueAt(config, ["commands", "ownerAllowFrom"]))
    .flatMap(([, entry]) => {
      const [, channel, id] = /^(\w+):(?:user:)?([^*@:]+)$/.exec(String(entry)) ?? [];
      return channel && valueAt(config, ["channels", channel])
        ? { channel, to: channel === "discord" ? `user:${id}` : id }
        : [];
    })
    .find(({ channel }) => [channel, "last", undefined].includes(wanted as string));
}

function convert(job: StoredJob, config: Config, remarks: string[]): Table {
  const schedule = pick(job.schedule, ["kind", "at", "everyMs", "anchorMs", "expr", "tz"]);
  if (schedule.kind === "cron" && !schedule.tz) {
    schedule.tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
    remarks.push(`It followed the clock of OpenClaw's machine, and now that of this one, ${schedule.tz}.`);
  }
  const payload = pick(job.payload, ["kind", "message", "text", "model", "thinking", "timeoutSeconds", "toolsAllow"]);
  if (String(payload.toolsAllow) === "*") delete payload.toolsAllow;
  // Only a task can have a model or a list of tools of its own.
  const hasSettings = Object.keys(payload).length > 2;
  const isTask = payload.kind === "agentTurn" && (hasSettings || !/^(main|session:)/.test(String(job.sessionTarget)));
  if (isTask && job.sessionTarget !== "isolated") remarks.push("It runs as a fresh sub-agent, without a conversation.");
  if (!isTask && job.sessionTarget === "main" && job.sessionKey && !/^agent:[^:]+:main$/.test(String(job.sessionKey)))
    remarks.push(`It runs in the main session, and not in ${job.sessionKey}.`);

  let delivery = job.delivery && pick(job.delivery, ["mode", "channel", "to", "threadId", "accountId"]);
  if (isTask && (delivery?.mode ?? "announce") === "announce" && !delivery?.to) {
    delivery = ownerChat(config, delivery?.channel);
    const place = delivery ? `goes to the owner, ${delivery.to} on ${delivery.channel}` : "stays on its task";
    remarks.push(`It names no chat, so its result ${place}.`);
  }
  const sessionTarget = isTask ? "isolated" : job.sessionTarget;
  const kept = pick(job, ["name", "description", "enabled", "agentId", "deleteAfterRun"]);
  return { ...kept, schedule, payload, sessionTarget, delivery };
}

/** OpenClaw's jobs as Covey takes them. Heartbeats are left to the config. */
export function convertJobs(stored: StoredJob[], config: Config): { jobs: Job[]; changed: Note[]; lost: Note[] } {
  const jobs: Job[] = [];
  const changed: Note[] = [];
  const lost: Note[] = [];
  for (const job of stored.filter(({ payload }) => payload?.kind !== "heartbeat")) {
    const subject = subjectOf(job.id, job.name);
    const reason = whyLost(job);
    if (reason) {
      lost.push({ subject, note: reason });
      continue;
    }
    const unsupported = UNSUPPORTED.filter((path) => valueAt(job, path.split(".")));
    const remarks = unsupported.map((path) => `Its ${path} is left out.`);
    jobs.push({ id: job.id, definition: convert(job, config, remarks) });
    if (remarks.length > 0) changed.push({ subject, note: remarks.join(" ") });
  }
  return { jobs, changed, lost };
}
