import { z } from "zod";
import { chatUsageSchema, toolCallSchema as clientCallSchema, finishReasonSchema } from "./completions.ts";
import { errorSchema, warningsSchema } from "./problems.ts";
import { outcomeSchema, runEndingSchema, taskSchema, usageSchema } from "./records.ts";
import { taskDetailSchema } from "./tasks.ts";

// All that Covey sends unasked, on a stream or to a URL. Only the OpenAPI document loads these schemas. The code that
// sends an event imports its type.

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

const providerData = z.record(z.string(), z.record(z.string(), z.any())).optional();
const file = z.object({
  id: z.string(),
  name: z.string(),
  pdf: z.object({ base64: z.string(), pages: z.number() }).optional(),
});
const text = event("text", { text: z.string(), file: file.optional(), providerData });
const image = event("image", { mediaType: z.string(), base64: z.string().describe("Empty but in a transcript") });
const thinking = event("thinking", { text: z.string(), providerData });
const toolCall = event("toolCall", {
  id: z.string(),
  name: z.string(),
  input: z.string().describe("The arguments as the model wrote them, which may not be JSON"),
  providerData,
});
const content = z.array(z.discriminatedUnion("type", [text, image]));

const source = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("user"), senderId: z.string().optional(), senderName: z.string().optional() }),
  z.object({ kind: z.literal("announce"), runId: z.string(), sessionKey: z.string() }),
  z.object({ kind: z.literal("session"), sessionKey: z.string() }),
  z.object({ kind: z.enum(["task", "steer", "summary", "runtime"]) }),
]);

const stored = z.object({ v: z.literal(1), seq: z.int(), atMs: z.number(), runId: z.string().optional() });
const startedAtMs = z.number().optional();

/** `Entry`, for the document. The compiler holds the two together, since a `message` event carries one. */
const entrySchema = z.discriminatedUnion("role", [
  stored.extend({ role: z.literal("user"), parts: content, source, previousRun: runEndingSchema.optional() }),
  stored.extend({
    role: z.literal("assistant"),
    parts: z.array(z.discriminatedUnion("type", [text, thinking, toolCall])),
    model: z.string().optional(),
    usage: usageSchema.optional(),
    startedAtMs,
  }),
  stored.extend({
    role: z.literal("tool"),
    callId: z.string(),
    name: z.string(),
    parts: content,
    isError: z.boolean(),
    startedAtMs,
  }),
]);

const runId = z.string();

const sessionEventSchema = z.discriminatedUnion("type", [
  event("message", { seq: z.int(), entry: entrySchema }).describe(
    "An entry was stored. Only these are replayed to a client that resumes",
  ),
  event("step", { runId, model: z.string() }).describe(
    "A model call has started. Text that an earlier, failed call streamed is void",
  ),
  event("delta", { runId, text: z.string() }).describe("The model has written more text"),
  event("run", {
    runId,
    state: taskSchema.shape.state,
    outcome: outcomeSchema.optional(),
    error: z.string().optional(),
  }).describe("A run's state has changed"),
  event("notice", { text: z.string() }).describe("Covey itself has something to tell the person"),
  event("queued", {}).describe("A message or a steer now waits to be read"),
  event("reset", {}).describe("A new conversation has begun"),
  event("idle", {}).describe("The session has no more work, its children's included"),
]);
export type SessionEvent = z.infer<typeof sessionEventSchema>;

const treeEventSchema = z.discriminatedUnion("type", [
  event("task", { task: taskSchema }).describe("A whole record, so it does no harm to get one twice"),
  event("ready", {
    now: z.number(),
    complete: z.boolean().describe("False if older runs were left out"),
  }).describe("The client now has the tree as it stands"),
]);
export type TreeEvent = z.infer<typeof treeEventSchema>;

const completionChunkSchema = z
  .union([
    z.object({
      id: z.string(),
      object: z.literal("chat.completion.chunk"),
      created: z.number(),
      model: z.string(),
      choices: z.array(
        z.object({
          index: z.number(),
          delta: z.object({
            role: z.literal("assistant").optional(),
            content: z.string().optional(),
            tool_calls: z.array(clientCallSchema.extend({ index: z.number() })).optional(),
          }),
          finish_reason: finishReasonSchema.nullable(),
        }),
      ),
      usage: chatUsageSchema.optional(),
      warnings: warningsSchema.optional(),
    }),
    z.object({ error: errorSchema }),
  ])
  .describe("As in OpenAI's protocol. The stream ends with `[DONE]`");

/** What a route names with `eventsResponse` or `schemaNamed`. */
export const EVENT_SCHEMAS = {
  Entry: entrySchema,
  SessionEvent: sessionEventSchema,
  TreeEvent: treeEventSchema,
  ChatCompletionChunk: completionChunkSchema,
};

const timestamp = z.string().describe("In ISO 8601");

const taskEndedSchema = event("task.ended", {
  timestamp,
  data: taskDetailSchema.omit({ delivery: true, deliveryError: true, deliveryRetryAt: true, redeliveredAt: true }),
});

const capReachedSchema = event("cap.reached", {
  timestamp,
  data: z.object({
    tenant: z.string(),
    percent: z.number(),
    setBy: z.enum(["tenant", "operator"]),
    period: z.enum(["daily", "monthly"]),
    unit: z.enum(["usd", "tokens"]),
    limit: z.number(),
    used: z.number(),
    resetsAtMs: z.number(),
  }),
});

const place = { id: z.string(), conversationId: z.string(), threadId: z.string().optional() };
const written = { text: z.string(), buttons: z.array(z.object({ label: z.string(), command: z.string() })).optional() };
const attachment = z.object({ name: z.string(), mimeType: z.string(), size: z.number(), url: z.string() });

const channelEventSchema = z.discriminatedUnion("type", [
  event("message", { ...place, ...written, attachments: z.array(attachment).optional() }).describe(
    "A new message in Markdown. A button is `{label, command}`, and an attachment is `{name, mimeType, size, url}`",
  ),
  event("message.edit", { ...place, ...written, messageId: z.string() }).describe(
    "The new text of a progress message, or of a request for approval",
  ),
  event("thread.create", { ...place, name: z.string() }).describe("A thread is needed for a sub-agent"),
  event("typing", place).describe("A turn is under way"),
  event("ping", { id: z.string() }).describe("A test from `covey channels setup webhook`"),
]);

const toolCallSchema = z.object({
  callId: z.string().describe("The same on every attempt, and the request's `webhook-id`"),
  tool: z.string().describe("Its name under `tools.http`"),
  args: z.record(z.string(), z.unknown()).describe("They have been checked against its `parameters`"),
  user: z.string().optional().describe("The end user that the work is for. It never comes from the model"),
  sessionKey: z.string().describe("The session that makes the call"),
  runId: z.string().optional().describe("Absent for a call through `/tools/invoke`"),
  metadata: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("That of the task or request that the work is for. Sub-agents inherit it"),
});
export type ToolCallRequest = z.infer<typeof toolCallSchema>;

/** The signed requests that Covey makes to an application. */
export const WEBHOOKS = {
  ToolCall: { summary: "An agent calls an HTTP tool. Answer 200 with the result, or 202", schema: toolCallSchema },
  TaskEnded: { summary: "A task with a `callbackUrl` has ended", schema: taskEndedSchema },
  CapReached: { summary: "Spending has reached 80% or 100% of a cap", schema: capReachedSchema },
  ChannelEvent: { summary: "The webhook channel has something for its chat", schema: channelEventSchema },
};
