import { z } from "zod";
import { thinkingSchema } from "../config/schema.ts";
import { limits } from "../limits/index.ts";

const stop = z.string().max(limits.stopSequenceChars);
const penalty = z.number().min(-2).max(2).nullish();

const jsonSchema = z.object({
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
  max_completion_tokens: z.int().nullish().describe("The most that one call of the agent's model may write"),
  max_tokens: z.int().nullish().describe("The older name of `max_completion_tokens`"),
  n: z.int().nullish().describe("There is always one choice"),
  response_format: z
    .discriminatedUnion("type", [
      z.object({ type: z.enum(["text", "json_object"]) }),
      z.object({ type: z.literal("json_schema"), json_schema: jsonSchema }),
    ])
    .nullish(),
});

const part = z.object({
  type: z.string(),
  text: z.string().optional(),
  image_url: z.union([z.string(), z.object({ url: z.string() })]).optional(),
});
export type ChatPart = z.infer<typeof part>;

export const chatRequestSchema = z.object({
  model: z.string().max(200).default("covey").describe("An agent: `covey`, or `covey/<id>`"),
  messages: z
    .array(
      z.object({
        role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
        content: z.union([z.string(), z.array(part)]).nullish(),
      }),
    )
    .min(1)
    .max(limits.historyMessages),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  user: z.string().max(256).nullish().describe("Requests with the same user share a session"),
  reasoning_effort: z.enum([...thinkingSchema.options, "none"]).nullish(),
  ...settingsSchema.shape,
  tools: z.array(z.unknown()).nullish(),
  functions: z.array(z.unknown()).nullish(),
});
export type ChatRequest = z.infer<typeof chatRequestSchema>;

export const agentModelSchema = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.number(),
  owned_by: z.string(),
});
