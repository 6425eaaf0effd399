import { z } from "zod";
import { limits } from "../limits/index.ts";

export const outcomeSchema = z.enum(["success", "error", "timeout", "killed", "unknown"]);
export type Outcome = z.infer<typeof outcomeSchema>;

export const runEndingSchema = z.object({ runId: z.string(), outcome: outcomeSchema, error: z.string().optional() });
export type RunEnding = z.infer<typeof runEndingSchema>;

export const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  usd: z.number().optional(),
});

const time = z.number().describe("Milliseconds since 1970, UTC");

export const userField = z.string().optional().describe("The end user that it belongs to");

export const metadataSchema = z
  .record(z.string(), z.unknown())
  .refine((metadata) => Object.keys(metadata).every((name) => name.isWellFormed()), "its names must be valid Unicode")
  .refine(
    (metadata) => JSON.stringify(metadata).length <= limits.metadataChars,
    `it has at most ${limits.metadataChars} characters as JSON`,
  );

const agentCountsSchema = z.object({
  queued: z.number(),
  running: z.number(),
  succeeded: z.number(),
  failed: z.number(),
});
export type AgentCounts = z.infer<typeof agentCountsSchema>;

/** How far the agents of a workflow or a batch have got. Its size does not grow with their number. */
const workflowProgressSchema = agentCountsSchema.extend({
  phase: z.string().optional().describe("The latest title given to `phase`"),
  reused: z.number().describe("Those of `succeeded` whose results came from an earlier run"),
  usage: usageSchema.describe("Of the agents that have ended"),
  endsAt: time.optional().describe("When the agents asked for so far should be done, at the present pace"),
  phases: z.array(agentCountsSchema.extend({ title: z.string() })).describe("In the order in which they began"),
  failures: z
    .array(z.object({ runId: z.string().optional(), label: z.string(), error: z.string() }))
    .describe("The latest ones"),
  log: z.array(z.string()).describe("The latest lines given to `log`"),
});
export type WorkflowProgress = z.infer<typeof workflowProgressSchema>;

/** What is fixed at the spawn. */
const taskSpawnSchema = z.object({
  runId: z.string(),
  rootRunId: z.string().describe("The run at the top of the tree"),
  parentRunId: z.string().optional(),
  rootSessionKey: z.string(),
  sessionKey: z.string(),
  sessionId: z.string(),
  requesterSessionKey: z.string(),
  user: userField,
  agentId: z.string(),
  runtime: z.enum(["subagent", "acp", "workflow"]),
  depth: z.number(),
  label: z.string().optional(),
  taskName: z.string().optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  task: z.string().describe("The start of the task's text"),
  model: z.string().optional(),
  createdAt: time,
});

/** What the child knows. */
const taskProgressSchema = z.object({
  state: z.enum(["queued", "running", "waiting", "ended"]),
  outcome: outcomeSchema.optional(),
  usage: usageSchema,
  steps: z.number(),
  waitingOn: z
    .string()
    .optional()
    .describe(
      "`lane`, `children`, `retry`, `approval`, `app`, `reply`, `command`, `runner`, `suspension`, `agents`, `sleep` or `event`",
    ),
  activity: z.string().optional().describe("`model`, or the name of the tool that is running"),
  startedAt: time.optional(),
  endedAt: time.optional(),
  lastProgressAt: time,
  lastError: z.string().optional(),
  nextRetryAt: time.optional(),
  progress: workflowProgressSchema.optional().describe("For a workflow or a batch"),
});

/** What the requester knows. */
const taskHandoverSchema = z.object({
  delivery: z.enum(["pending", "stored", "consumed", "answered", "undelivered", "dropped"]),
  deliveryError: z.string().optional(),
  deliveryRetryAt: time.optional(),
  redeliveredAt: time.optional().describe("When a person last had the result sent again"),
  value: z.any().optional().describe("The parsed result, or what a script returned. A list has only a short one"),
});

export const taskSchema = z.object({
  ...taskSpawnSchema.shape,
  ...taskProgressSchema.shape,
  ...taskHandoverSchema.shape,
});

export type TaskSpawn = z.infer<typeof taskSpawnSchema>;
export type TaskProgress = z.infer<typeof taskProgressSchema>;
export type TaskHandover = z.infer<typeof taskHandoverSchema>;
export type Task = z.infer<typeof taskSchema>;

export const sessionKindSchema = z.enum(["main", "group", "cron", "hook", "node", "other"]);

export const sessionRecordSchema = z.object({
  key: z.string(),
  sessionId: z.string(),
  user: userField,
  agentId: z.string(),
  kind: sessionKindSchema,
  /** The keys of the sessions above it, the root first. */
  ancestors: z.array(z.string()),
  label: z.string().optional(),
  title: z.string().optional().describe("The start of the first message"),
  channel: z.string().optional(),
  model: z.string().optional(),
  state: z.enum(["idle", "queued", "running", "waiting"]),
  busy: z.boolean().optional().describe("Whether any work is under way, its children's included"),
  usage: usageSchema,
  contextTokens: z.number(),
  abortedLastRun: z.boolean(),
  createdAt: time,
  updatedAt: time,
  archivedAt: time.optional(),
});
export type SessionRecord = z.infer<typeof sessionRecordSchema>;
