import { z } from "zod";
import { limits } from "../../limits/index.ts";
import type { Sampling } from "../../models/types.ts";
import type { RunSettings } from "../../objects/session/requests/completion-settings.ts";
import { assertUsable } from "../../text/output-schema.ts";
import type { AppContext } from "../context.ts";
import { warn } from "../warnings.ts";

const stop = z.string().max(limits.stopSequenceChars);
const penalty = z.number().min(-2).max(2).nullish();
const jsonSchema = z.object({
  name: z.string().max(200).nullish(),
  description: z.string().nullish(),
  schema: z.record(z.string(), z.unknown()).nullish(),
  strict: z.boolean().nullish().describe("The schema is enforced either way"),
});

/** The fields of a chat completion that say how the agent's model is to answer. */
export const settingsSchema = z.object({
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
type Settings = z.infer<typeof settingsSchema>;

/** The request's name for each sampling setting. */
export const SAMPLING_FIELDS = {
  temperature: "temperature",
  topP: "top_p",
  stopSequences: "stop",
  seed: "seed",
  presencePenalty: "presence_penalty",
  frequencyPenalty: "frequency_penalty",
} as const satisfies Record<keyof Sampling, keyof Settings>;

function samplingOf(body: Settings): Sampling | undefined {
  const stops = [body.stop ?? []].flat().filter(Boolean);
  const given = { ...body, stop: stops.length > 0 ? stops : undefined };
  const set = Object.entries(SAMPLING_FIELDS).flatMap(([name, field]) => {
    const value = given[field] ?? undefined;
    return value === undefined ? [] : [[name, value]];
  });
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

function outputSchemaOf({ response_format: format }: Settings): object | undefined {
  if (format?.type !== "json_schema") return format?.type === "json_object" ? { type: "object" } : undefined;
  const { name, description, schema } = format.json_schema;
  const whole = { title: name ?? undefined, description: description ?? undefined, ...schema };
  assertUsable(whole, "response_format.json_schema.schema");
  return whole;
}

function maxTokensOf(c: AppContext, body: Settings): number | undefined {
  const [field, ...others] = (["max_completion_tokens", "max_tokens"] as const).filter((name) => {
    const tokens = body[name] ?? undefined;
    if (tokens !== undefined && tokens < 1) warn(c, name, "It is below 1, so it sets no limit.");
    return tokens !== undefined && tokens >= 1;
  });
  if (!field) return undefined;
  for (const other of others) if (body[other] !== body[field]) warn(c, other, `\`${field}\` was used in its place.`);
  return Number(body[field]);
}

export function readSettings(c: AppContext, body: Settings): RunSettings {
  if ((body.n ?? 1) !== 1) warn(c, "n", "An agent gives one answer, so there is one choice.");
  return { sampling: samplingOf(body), maxTokens: maxTokensOf(c, body), outputSchema: outputSchemaOf(body) };
}
