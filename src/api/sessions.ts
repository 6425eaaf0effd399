import { z } from "zod";
import { attachmentsSchema } from "./attachments.ts";
import { pagingQuery } from "./pages.ts";
import { runEndingSchema, sessionKindSchema, sessionRecordSchema } from "./records.ts";

export const seqSchema = z.coerce.number().int().min(0);
const flag = z.stringbool().optional().meta({ type: "boolean" });

export const sessionDetailSchema = sessionRecordSchema.extend({
  role: z.enum(["main", "orchestrator", "leaf"]),
  sandboxed: z.boolean(),
  runId: z.string().optional(),
  busy: z.boolean().describe("Whether any work is under way, its children's included"),
  waitingOn: z.string().optional().describe("What its run waits for, as for a task"),
  lastRun: runEndingSchema.optional().describe("How the latest run to end did so"),
  firstSeq: z.number(),
  lastSeq: z.number(),
  transcriptName: z.string(),
});
export type SessionDetail = z.infer<typeof sessionDetailSchema>;

export const sessionsQuery = pagingQuery.extend({
  kind: sessionKindSchema.optional(),
  agentId: z.string().max(64).optional(),
  label: z.string().max(200).optional(),
  search: z.string().max(200).optional(),
  archived: flag.describe("Include archived sessions"),
  top: flag.describe("Only conversations, and the sessions of tasks that have none"),
});

export const newMessageSchema = z
  .object({ text: z.string().default(""), attachments: attachmentsSchema.optional() })
  .refine(({ text, attachments }) => /\S/.test(text) || attachments?.length, { path: ["text"], error: "it is empty" });

export const commandReplySchema = z.object({ reply: z.string() });
export type CommandReply = z.infer<typeof commandReplySchema>;

export const acceptedSchema = z.object({ runId: z.string() });
export type Accepted = z.infer<typeof acceptedSchema>;

export const messagesQuery = pagingQuery.extend({ after: seqSchema.default(0) });

export const spokenMessageSchema = z.object({
  seq: z.int(),
  role: z.enum(["user", "assistant"]),
  text: z.string(),
  attachments: z.array(z.object({ fileId: z.string(), name: z.string() })).optional(),
});
export type SpokenMessage = z.infer<typeof spokenMessageSchema>;

export const eventsQuery = z.object({
  after: seqSchema.optional().describe("Replay the messages after this `seq` first"),
});

export const conversationSchema = z.object({
  sessionId: z.string(),
  title: z.string().describe("The start of its first entry"),
  firstSeq: z.number(),
  lastSeq: z.number(),
  createdAt: z.number(),
});
export type Conversation = z.infer<typeof conversationSchema>;

export const entriesQuery = messagesQuery.extend({
  to: seqSchema.optional().describe("The last `seq`"),
  brief: flag.describe("Leave out all text but the start of each message"),
});
export type EntryRange = z.infer<typeof entriesQuery>;

export const queuedMessageSchema = z.object({
  kind: z.enum(["message", "steer"]),
  runId: z.string().optional().describe("The id that a message's run will have"),
  text: z.string().describe("A long one is cut"),
});
export type QueuedMessage = z.infer<typeof queuedMessageSchema>;
