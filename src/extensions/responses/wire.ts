import { z } from "zod";
import { fileNameSchema } from "../../api/attachments.ts";
import {
  callIdSchema,
  effortSchema,
  fileInputSchema,
  functionSchema,
  functionType,
  outputFormatSchema,
  toolModeSchema,
} from "../../api/completions.ts";
import { warningsSchema } from "../../api/problems.ts";
import { metadataSchema } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";

// Parts and items are each one object for all their types, so that an error names the field that is wrong.

const partSchema = fileInputSchema.extend({
  type: z.enum(["input_text", "output_text", "text", "refusal", "reasoning_text", "input_image", "input_file"]),
  text: z.string().nullish(),
  image_url: z.string().nullish().describe("A URL, or a base64 data: URL"),
  file_url: z.string().nullish(),
  source: z
    .object({
      type: z.enum(["base64", "url"]),
      url: z.string().optional(),
      data: z.string().optional(),
      media_type: z.string().max(200).optional(),
      filename: fileNameSchema.optional(),
    })
    .optional()
    .describe("OpenClaw's form of an image or a file"),
  annotations: z.array(z.unknown()).nullish(),
  logprobs: z.array(z.unknown()).nullish(),
});
export type InputPart = z.infer<typeof partSchema>;

const content = z.union([z.string(), z.array(partSchema)]);

const itemSchema = z.object({
  type: z.enum(["message", "function_call", "function_call_output", "item_reference", "reasoning"]).nullish(),
  id: z.string().max(256).nullish(),
  status: z.string().nullish(),
  role: z.enum(["system", "developer", "user", "assistant"]).optional(),
  content: content.nullish(),
  call_id: callIdSchema.optional(),
  name: z.string().min(1).max(256).nullish(),
  arguments: z.string().optional(),
  output: content.optional(),
});
export type InputItem = z.infer<typeof itemSchema>;

const toolsSchema = z.array(z.object({ type: functionType, ...functionSchema.shape })).max(limits.clientTools);
const namedTool = z.object({ type: functionType, name: z.string() });
const toolChoiceSchema = z.union([
  toolModeSchema,
  namedTool,
  z.object({ type: z.literal("allowed_tools"), mode: toolModeSchema, tools: z.array(namedTool) }),
]);

const formatSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  outputFormatSchema.extend({ type: z.literal("json_schema") }),
]);

const unsupported = (advice: string) => z.null(`It is not supported. ${advice}`).optional();

export const responseRequestSchema = z.object({
  model: z.string().max(200).default("covey").describe("An agent: `covey`, or `covey/<id>`"),
  input: z
    .union([z.string(), z.array(itemSchema).min(1).max(limits.historyMessages)])
    .describe("Files and images may be named by URL, except with a user's token"),
  instructions: z.string().nullish().describe("Added to the system prompt, for this response alone"),
  previous_response_id: z
    .string()
    .max(200)
    .nullish()
    .describe(
      "Goes on in that response's session. If the conversation has gone on since, or another agent is named, it branches into a new session. A session that the request names never branches",
    ),
  user: z.string().max(256).nullish().describe("Requests with the same user share a session"),
  stream: z
    .boolean()
    .nullish()
    .describe(
      "A stream has a message for each model call that said anything. The last is the answer, and a retrieved response has only that",
    ),
  background: z.boolean().nullish().describe("Answer at once, and let the client retrieve the response later"),
  store: z.boolean().nullish().describe("With false it cannot be retrieved. Its session still has the conversation"),
  tools: toolsSchema
    .nullish()
    .describe("Functions that the client runs. Hosted tools, such as `file_search`, are refused"),
  tool_choice: toolChoiceSchema.nullish().describe("It applies to the client's tools"),
  parallel_tool_calls: z.boolean().nullish(),
  text: z
    .object({ format: formatSchema.nullish() })
    .nullish()
    .describe("Its `format` is enforced, as a chat completion's `response_format` is"),
  reasoning: z
    .object({ effort: effortSchema.nullish() })
    .nullish()
    .describe("Its `effort` is the thinking level. The reasoning itself is not shown"),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  max_output_tokens: z.int().min(1).nullish().describe("The most that one call of the agent's model may write"),
  metadata: metadataSchema.nullish().describe("The app's HTTP tools and MCP servers are given it"),
  include: z.array(z.string()).nullish().describe("A response has nothing further to include"),
  conversation: unsupported("Send previous_response_id, or name a session with the header x-openclaw-session-key"),
  prompt: unsupported("Send instructions"),
});
export type ResponseRequest = z.infer<typeof responseRequestSchema>;

/** What a response repeats of its request. */
const settingsSchema = z.object({
  model: z.string(),
  instructions: z.string().nullable(),
  previous_response_id: z.string().nullable(),
  user: z.string().optional(),
  background: z.boolean(),
  store: z.boolean(),
  tools: toolsSchema,
  tool_choice: toolChoiceSchema,
  parallel_tool_calls: z.boolean(),
  text: z.object({ format: formatSchema }),
  reasoning: z.object({ effort: effortSchema.nullable() }),
  temperature: z.number().nullable(),
  top_p: z.number().nullable(),
  max_output_tokens: z.number().nullable(),
  metadata: z.record(z.string(), z.unknown()),
});
export type ResponseSettings = z.infer<typeof settingsSchema>;

const itemStatus = z.enum(["in_progress", "completed", "incomplete"]);

const textPartSchema = z.object({
  type: z.literal("output_text"),
  text: z.string(),
  annotations: z.array(z.unknown()),
  logprobs: z.array(z.unknown()),
});
export type TextPart = z.infer<typeof textPartSchema>;

const outputItemSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message"),
    id: z.string(),
    status: itemStatus,
    role: z.literal("assistant"),
    content: z.array(textPartSchema),
  }),
  z.object({
    type: z.literal("function_call"),
    id: z.string(),
    status: itemStatus,
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
]);
export type OutputItem = z.infer<typeof outputItemSchema>;

export const responseSchema = z.object({
  id: z.string(),
  object: z.literal("response"),
  created_at: z.number().describe("Seconds since 1970, UTC"),
  status: z.enum(["queued", "in_progress", "completed", "incomplete", "failed", "cancelled"]),
  output: z.array(outputItemSchema),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  incomplete_details: z.object({ reason: z.literal("max_output_tokens") }).nullable(),
  usage: z
    .object({
      input_tokens: z.number(),
      input_tokens_details: z.object({ cached_tokens: z.number(), cache_write_tokens: z.number() }),
      output_tokens: z.number(),
      output_tokens_details: z.object({ reasoning_tokens: z.number().describe("They are not counted apart") }),
      total_tokens: z.number(),
    })
    .nullable(),
  ...settingsSchema.shape,
  warnings: warningsSchema.optional(),
});
export type ResponseObject = z.infer<typeof responseSchema>;

function event<const Types extends string[], Shape extends z.ZodRawShape>(types: Types, shape: Shape) {
  return z.object({ type: z.enum(types), sequence_number: z.number(), ...shape });
}

const inItem = { item_id: z.string(), output_index: z.number() };
const inPart = { ...inItem, content_index: z.number() };
const logprobs = z.array(z.unknown());

export const responseEventSchema = z
  .discriminatedUnion("type", [
    event(
      ["response.created", "response.in_progress", "response.completed", "response.incomplete", "response.failed"],
      {
        response: responseSchema,
      },
    ),
    event(["response.output_item.added", "response.output_item.done"], {
      output_index: z.number(),
      item: outputItemSchema,
    }),
    event(["response.content_part.added", "response.content_part.done"], { ...inPart, part: textPartSchema }),
    event(["response.output_text.delta"], { ...inPart, delta: z.string(), logprobs }),
    event(["response.output_text.done"], { ...inPart, text: z.string(), logprobs }),
    event(["response.function_call_arguments.delta"], { ...inItem, delta: z.string() }),
    event(["response.function_call_arguments.done"], { ...inItem, arguments: z.string() }),
  ])
  .meta({ id: "ResponseEvent", description: "As in OpenAI's protocol. The stream ends with `[DONE]`" });
export type ResponseEvent = z.infer<typeof responseEventSchema>;
