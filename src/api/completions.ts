import { z } from "zod";
import { thinkingSchema } from "../config/schema.ts";
import { limits } from "../limits/index.ts";
import { fileIdSchema, fileNameSchema } from "./attachments.ts";
import { metadataSchema } from "./records.ts";

const stop = z.string().max(limits.stopSequenceChars);
const penalty = z.number().min(-2).max(2).nullish();

export const outputFormatSchema = z.object({
  name: z.string().max(200).nullish(),
  description: z.string().nullish(),
  schema: z.record(z.string(), z.unknown()).nullish(),
  strict: z.boolean().nullish().describe("The schema is enforced either way"),
});

/** The fields of a chat completion that say how the agent's model is to answer. */
const settingsSchema = z.object({
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  stop: z.union([stop, z.array(stop).max(limits.stopSequences)]).nullish(),
  seed: z.number().nullish(),
  presence_penalty: penalty,
  frequency_penalty: penalty,
  max_completion_tokens: z
    .int()
    .nullish()
    .describe(
      "The most that one call of the agent's model may write. An answer that it cuts off has the `finish_reason` `length`",
    ),
  max_tokens: z.int().nullish().describe("The older name of `max_completion_tokens`"),
  n: z.int().nullish().describe("There is always one choice"),
  response_format: z
    .discriminatedUnion("type", [
      z.object({ type: z.enum(["text", "json_object"]) }),
      z.object({ type: z.literal("json_schema"), json_schema: outputFormatSchema }),
    ])
    .nullish()
    .describe(
      "It is enforced. An answer that does not fit goes back to the model, and is a 502 `invalid_output` if it never fits. A stream holds the answer back until it fits",
    ),
});

/** One of the client's own tools. */
export const functionSchema = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/, "it must be 1 to 64 letters, digits, - and _"),
  description: z.string().nullish(),
  parameters: z.record(z.string(), z.unknown()).nullish().describe("A JSON Schema"),
  strict: z.boolean().nullish().describe("A call that does not fit `parameters` is sent back to the model"),
});
export type ClientFunction = z.infer<typeof functionSchema>;

export const functionType = z.literal("function", 'Only the type "function" is supported. The agent has its own tools');
export const toolModeSchema = z.enum(["auto", "none", "required"]);
export const callIdSchema = z.string().min(1).max(256);
export const effortSchema = z.enum([...thinkingSchema.options, "none"]);

export const fileInputSchema = z.object({
  file_id: fileIdSchema.nullish(),
  file_data: z.string().nullish().describe("Base64, or a base64 data: URL"),
  filename: fileNameSchema.nullish(),
});
export type FileInput = z.infer<typeof fileInputSchema>;

const namedTool = z.object({ type: functionType, function: z.object({ name: z.string() }) });
const toolChoice = z.union([
  toolModeSchema,
  namedTool,
  z.object({
    type: z.literal("allowed_tools"),
    allowed_tools: z.object({ mode: toolModeSchema, tools: z.array(namedTool) }),
  }),
]);

export const toolCallSchema = z.object({
  id: callIdSchema,
  type: z.literal("function"),
  function: z.object({ name: z.string().min(1).max(256), arguments: z.string() }),
});

const part = z.object({
  type: z.string(),
  text: z.string().optional(),
  image_url: z.union([z.string(), z.object({ url: z.string() })]).optional(),
  file: fileInputSchema.optional(),
});
export type ChatPart = z.infer<typeof part>;

export const chatRequestSchema = z.object({
  model: z.string().max(200).default("covey").describe("An agent: `covey`, or `covey/<id>`"),
  messages: z
    .array(
      z.object({
        role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
        content: z.union([z.string(), z.array(part)]).nullish(),
        tool_calls: z.array(toolCallSchema.partial({ type: true }).extend({ index: z.int().nullish() })).nullish(),
        tool_call_id: callIdSchema.nullish(),
      }),
    )
    .min(1)
    .max(limits.historyMessages)
    .describe(
      "Earlier messages fill only a new session. A `file` part, with `file_id` or `file_data`, is an attachment",
    ),
  stream: z.boolean().nullish().describe("A stream has its `warnings` in the chunk with the `finish_reason`"),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  user: z.string().max(256).nullish().describe("Requests with the same user share a session"),
  reasoning_effort: effortSchema.nullish(),
  ...settingsSchema.shape,
  tools: z
    .array(z.object({ type: functionType, function: functionSchema }))
    .max(limits.clientTools)
    .nullish()
    .describe(
      "Functions that the client runs. The agent has them beside its own tools, and its answer may be calls of them",
    ),
  tool_choice: toolChoice.nullish().describe("It applies to the client's tools"),
  parallel_tool_calls: z.boolean().nullish(),
  metadata: metadataSchema.nullish().describe("The app's HTTP tools and MCP servers are given it"),
  functions: z.array(z.unknown()).max(0, "It is no longer part of the protocol. Send `tools`").nullish(),
});
export type ChatRequest = z.infer<typeof chatRequestSchema>;

export const chatUsageSchema = z.object({
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  total_tokens: z.number(),
  prompt_tokens_details: z.object({ cached_tokens: z.number() }),
});

export const finishReasonSchema = z.enum(["stop", "length", "tool_calls"]);

export const chatCompletionSchema = z.object({
  id: z.string(),
  object: z.literal("chat.completion"),
  created: z.number(),
  model: z.string(),
  choices: z.array(
    z.object({
      index: z.number(),
      message: z.object({
        role: z.literal("assistant"),
        content: z.string().nullable(),
        refusal: z.null(),
        tool_calls: z.array(toolCallSchema).optional(),
      }),
      finish_reason: finishReasonSchema,
      logprobs: z.null(),
    }),
  ),
  usage: chatUsageSchema,
});
export type ChatCompletion = z.infer<typeof chatCompletionSchema>;

export const agentModelSchema = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.number(),
  owned_by: z.string(),
});
