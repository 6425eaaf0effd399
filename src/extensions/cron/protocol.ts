import { z } from "zod";
import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { Caller } from "../../api/audit.ts";
import type { Page, Paging } from "../../api/pages.ts";
import { outcomeSchema, userField } from "../../api/records.ts";
import { definitionSchema, type Fields } from "./definition.ts";
import { scheduleSchema } from "./schedule.ts";

const time = z.number().describe("Milliseconds since 1970, UTC");
const names = z.array(z.string());

export const jobIdSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "use letters, digits, _, . and -, at most 64 characters");

/** The session that made a job with the tool, and the rights that it had then. */
export const creatorSchema = z.object({
  sessionKey: z.string(),
  route: z
    .object({
      channel: z.string(),
      to: z.string(),
      accountId: z.string().optional(),
      threadId: z.string().optional(),
      context: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
  tools: z.object({ allow: names, deny: names }),
  /** The chat's tool policy that applied to the session, for a job that has no route to look it up by. */
  chat: z.array(z.object({ allow: names.optional(), deny: names.optional() })).optional(),
});
export type Creator = z.infer<typeof creatorSchema>;

export const jobRunSchema = z.object({
  runId: z.string().describe("For a task, its id in /v1/tasks"),
  sessionKey: z.string().describe("The session that the run was given to"),
  dueAtMs: time,
  startedAtMs: time,
  endedAtMs: time.optional(),
  outcome: outcomeSchema.optional(),
  error: z.string().optional(),
  summary: z.string().optional().describe("The start of a task's result"),
});
export type JobRun = z.infer<typeof jobRunSchema>;

export const jobSchema = z.object({
  id: jobIdSchema,
  user: userField,
  ...definitionSchema.shape,
  schedule: scheduleSchema,
  createdBy: z.string().optional().describe("The session whose rights it runs with. A job made over the API has none"),
  createdAtMs: time,
  updatedAtMs: time,
  state: z.object({
    nextRunAtMs: time.optional(),
    running: jobRunSchema.optional(),
    lastRun: jobRunSchema.optional(),
    consecutiveErrors: z.int().min(0),
  }),
});
export type Job = z.infer<typeof jobSchema>;

/** One run of a job, with all that its session needs to start it. */
export interface Firing {
  job: Job;
  maker?: Creator;
  runId: string;
  dueAtMs: number;
  /** In a dry run: the epoch of the session that asks for the change. */
  epoch?: number;
}

/** With `owner`, a session's key, only that session's jobs exist. */
export interface JobRef {
  id: string;
  owner?: string;
  /** Who used the tool, for the audit log. */
  by?: Caller;
}

export interface JobChange {
  action: "add" | "put" | "patch";
  id?: string;
  fields: Fields;
  maker?: Creator;
  /** The maker's, by which it knows a change that it asked for before it was erased. */
  epoch?: number;
  by?: Caller;
  idempotencyKey?: string;
}

// The `Tenant` object holds the jobs.

export const changeJob = defineCall<JobChange, Job>("cron.change");
export const readJob = defineCall<JobRef, Job>("cron.read");
export const listJobs = defineCall<Paging & { owner?: string }, Page<Job>>("cron.list");
export const listJobRuns = defineCall<JobRef, JobRun[]>("cron.runs");
export const removeJob = defineCall<JobRef & { idempotencyKey?: string }, void>("cron.remove");
export const runJob = defineCall<JobRef & { idempotencyKey?: string }, JobRun>("cron.run");
export const jobRunEnded = defineMessage<{ jobId: string } & Pick<JobRun, "runId" | "outcome" | "error" | "summary">>(
  "cron.ended",
);
/** The session has no room for another child. */
export const jobRunPostponed = defineMessage<{ jobId: string; runId: string }>("cron.postponed");

// A session runs them.

export const jobFired = defineMessage<Firing>("cron.fired");
/**
 * Throws what a real run would throw, and starts nothing. Its name is that of the last release, which may still call
 * it.
 */
export const dryRun = defineCall<Firing, void>("cron.rehearse");
