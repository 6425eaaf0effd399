import { z } from "zod";
import { budgetSchema, thinkingSchema } from "../config/schema.ts";
import { limits } from "../limits/index.ts";
import { attachmentsSchema, producedFilesSchema } from "./attachments.ts";
import { pagingQuery } from "./pages.ts";
import { metadataSchema, taskSchema } from "./records.ts";

const names = z.array(z.string().max(200)).max(200).optional();

export const spawnArgsSchema = z.object({
  task: z.string().trim().min(1).max(limits.taskChars).describe("All that the child needs to know"),
  taskName: z
    .string()
    .refine(
      (name) => /^[a-z][a-z0-9_-]{0,63}$/.test(name),
      "use a-z, 0-9, _ and -, start with a letter, at most 64 characters",
    )
    .refine((name) => name !== "last" && name !== "all", "`last` and `all` are reserved")
    .optional()
    .describe("A handle, like fix_tests"),
  label: z.string().max(limits.labelChars).optional(),
  agentId: z.string().trim().toLowerCase().max(64).optional(),
  runtime: z.enum(["subagent", "acp"]).optional(),
  resumeSessionId: z.string().max(512).optional(),
  streamTo: z.enum(["parent"]).optional(),
  model: z.string().trim().max(200).optional(),
  thinking: thinkingSchema.optional(),
  runTimeoutSeconds: z.number().min(0).optional(),
  thread: z.boolean().optional().describe("Bind the child to a chat thread"),
  mode: z.enum(["run", "session"]).optional(),
  cleanup: z.enum(["keep", "delete"]).optional(),
  sandbox: z.enum(["inherit", "require"]).optional(),
  context: z.enum(["isolated", "fork"]).optional().describe("fork copies your transcript"),
  budget: budgetSchema.optional().describe("Leave out unless one was asked for"),
  tools: z.object({ allow: names, deny: names }).optional(),
  skills: names.describe("Only these skills. Leave out for all"),
  outputSchema: z.record(z.string(), z.unknown()).optional().describe("JSON Schema of the result"),
  attachments: attachmentsSchema.optional(),
});
export type SpawnArgs = z.infer<typeof spawnArgsSchema>;

export const newTaskSchema = spawnArgsSchema.extend({
  callbackUrl: z
    .url({ protocol: /^https?$/ })
    .max(2048)
    .optional()
    .describe("Is sent the task, signed, when it has ended"),
  metadata: metadataSchema.optional().describe("The caller's own fields, which the task keeps"),
});
export type NewTask = z.infer<typeof newTaskSchema>;

export const taskDetailSchema = taskSchema.extend({
  result: z.string().optional().describe("The whole result"),
  ...producedFilesSchema.shape,
});
export type TaskDetail = z.infer<typeof taskDetailSchema>;

export const startedTaskSchema = taskDetailSchema.extend({ warning: z.string().optional() });
export type StartedTask = z.infer<typeof startedTaskSchema>;

export const taskAccountSchema = z.object({ task: taskDetailSchema, why: z.string() });
export type TaskAccount = z.infer<typeof taskAccountSchema>;

export const tasksQuery = pagingQuery.extend({
  search: z.string().max(200).optional().describe("In the label, the start of the text or the run id"),
  metadata: z
    .string()
    .regex(/^[^=]+=/, "write it as name=value")
    .max(limits.metadataChars)
    .optional()
    .describe("`name=value`, for one field of `metadata`"),
  ...taskSchema
    .pick({
      state: true,
      outcome: true,
      delivery: true,
      rootRunId: true,
      rootSessionKey: true,
      requesterSessionKey: true,
      sessionKey: true,
      label: true,
      parentRunId: true,
    })
    .partial().shape,
});
export type TaskFilter = z.infer<typeof tasksQuery>;

export const laneLoadSchema = z.object({
  held: z.number(),
  queued: z.number(),
  limit: z.number(),
  rateLimitedAt: z.number().optional().describe("The latest 429 of a provider, while that lowers `limit`"),
});
export type LaneLoad = z.infer<typeof laneLoadSchema>;

export const troubledTasksQuery = pagingQuery.extend({
  stuckMs: z.coerce.number().min(0).default(limits.stuckMs).describe("Time without progress"),
});

export const tenantTaskSchema = taskSchema.extend({ tenant: z.string() });
export type TenantTask = z.infer<typeof tenantTaskSchema>;
