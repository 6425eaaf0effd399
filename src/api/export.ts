import { z } from "zod";
import { thinkingSchema } from "../config/schema.ts";
import { limits } from "../limits/index.ts";
import { fileIdSchema, fileNameSchema, producedFilesSchema } from "./attachments.ts";
import { warningsSchema } from "./problems.ts";
import { taskSchema, usageSchema } from "./records.ts";
import { userIdSchema } from "./users.ts";

// An export is JSON Lines, and a released format: add kinds of line and optional fields, and change no meaning.

export const HEADER = { type: "header", format: "covey-export", v: 1 } as const;
/** A reader of version 1 ignores a line's `user`, and would give that user's data to the whole tenant. */
export const HEADER_WITH_USERS = { ...HEADER, v: 2 } as const;

const count = z.int().min(0);
const key = z.string().min(1).max(limits.sessionKeyChars);
const user = userIdSchema.optional();
const names = z.array(z.string());
const route = z.looseObject({ channel: z.string() }).optional();

const sessionState = z.looseObject({
  key,
  sessionId: z.string().min(1).max(200),
  agentId: z.string(),
  role: z.enum(["main", "orchestrator", "leaf"]),
  ancestors: z.array(key),
  epoch: count,
  label: z.string().optional(),
  title: z.string().optional(),
  models: names.optional(),
  modelOverride: z.string().optional(),
  thinking: thinkingSchema.optional(),
  narrowed: z.array(z.object({ allow: names.optional(), deny: names.optional() })).optional(),
  skills: names.optional(),
  originRoute: route,
  lastRoute: route,
  usage: usageSchema,
  contextTokens: z.number(),
  firstSeq: count,
  lastSeq: count,
  compacted: z.object({ summarySeq: count, fromSeq: count }).optional(),
  leftOut: z.array(z.object({ fromSeq: count, toSeq: count })).optional(),
  noteSuffix: z
    .string()
    .regex(/^-[\w-]{8}\.md$/)
    .optional(),
  abortedLastRun: z.boolean(),
  createdAtMs: count,
  updatedAtMs: count,
  archivedAtMs: count.optional(),
});

const parts = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.enum(["text", "thinking"]), text: z.string() }),
    z.object({ type: z.literal("image"), mediaType: z.string(), base64: z.string() }),
    z.object({ type: z.literal("toolCall"), id: z.string(), name: z.string(), input: z.string() }),
  ]),
);
const entryBase = z.object({ v: z.literal(1), seq: count, atMs: count, parts });
const entry = z.discriminatedUnion("role", [
  entryBase.extend({ role: z.literal("user"), source: z.object({ kind: z.string() }) }),
  entryBase.extend({ role: z.literal("assistant"), usage: usageSchema.optional() }),
  entryBase.extend({ role: z.literal("tool"), callId: z.string(), name: z.string(), isError: z.boolean() }),
]);

const file = {
  user,
  path: z.string(),
  base64: z.string(),
  writtenBy: key.optional(),
  executable: z.boolean().optional(),
};
const thread = z.object({
  channel: z.string(),
  to: z.string(),
  accountId: z.string().optional(),
  threadId: z.string().min(1),
  context: z.looseObject({ conversationKey: key }).catchall(z.string()),
});

const line = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

/**
 * `entry`, `output`, `task` and `runtimeRecord` lines belong to the `session` or `requester` line before them. A requester holds
 * the tasks that the API or a job started, and has no conversation.
 */
export const lineSchema = z.discriminatedUnion("type", [
  line("header", { format: z.literal(HEADER.format), v: z.literal([HEADER.v, HEADER_WITH_USERS.v]) }),
  line("config", { config: z.looseObject({}) }),
  line("secret", { name: z.string() }),
  line("file", { agentId: z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/), ...file }),
  line("sandboxFile", { sessionKey: key, ...file }),
  line("storedFile", {
    user,
    id: fileIdSchema.min(1),
    name: fileNameSchema,
    createdAt: count,
    base64: z.string(),
    usedBy: z.array(key),
  }),
  line("session", { user, state: sessionState, thread: thread.optional(), branches: z.array(key).optional() }),
  line("requester", { user, key }),
  line("entry", { sessionId: z.string(), entry }),
  line("output", { sessionId: z.string(), id: count, text: z.string() }),
  line("task", {
    task: taskSchema,
    result: z.string().optional(),
    value: z.unknown().optional(),
    produced: producedFilesSchema.optional(),
  }),
  line("runtimeRecord", { id: count, record: z.unknown() }),
  line("usage", {}),
  line("record", { name: z.string(), record: z.unknown() }),
  line("end", {}),
]);

export type Line = z.infer<typeof lineSchema>;
export type LineOf<Type extends Line["type"]> = Extract<Line, { type: Type }>;

/** What an object sends or takes in one call. */
export const PAGE_CHARS = 2_000_000;

export const importReportSchema = z.object({
  sessions: z.number(),
  files: z.number(),
  tasks: z.number(),
  skippedSessions: z.array(z.string()).describe("They exist here already, and were left as they are"),
  missingSecrets: z.array(z.string()),
  warnings: warningsSchema.describe("About the config"),
});
export type ImportReport = z.infer<typeof importReportSchema>;
