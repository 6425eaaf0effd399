import type { ChatRequest } from "../../api/completions.ts";
import type { Sampling } from "../../models/types.ts";
import type { RunSettings } from "../../objects/session/requests/completion-settings.ts";
import { assertUsable } from "../../text/output-schema.ts";
import type { AppContext } from "../context.ts";
import { warn } from "../warnings.ts";

/** The request's name for each sampling setting. */
export const SAMPLING_FIELDS = {
  temperature: "temperature",
  topP: "top_p",
  stopSequences: "stop",
  seed: "seed",
  presencePenalty: "presence_penalty",
  frequencyPenalty: "frequency_penalty",
} as const satisfies Record<keyof Sampling, keyof ChatRequest>;

function samplingOf(body: ChatRequest): Sampling | undefined {
  const stops = [body.stop ?? []].flat().filter(Boolean);
  const given = { ...body, stop: stops.length > 0 ? stops : undefined };
  const set = Object.entries(SAMPLING_FIELDS).flatMap(([name, field]) => {
    const value = given[field] ?? undefined;
    return value === undefined ? [] : [[name, value]];
  });
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

function outputSchemaOf({ response_format: format }: ChatRequest): object | undefined {
  if (format?.type !== "json_schema") return format?.type === "json_object" ? { type: "object" } : undefined;
  const { name, description, schema } = format.json_schema;
  const whole = { title: name ?? undefined, description: description ?? undefined, ...schema };
  assertUsable(whole, "response_format.json_schema.schema");
  return whole;
}

function maxTokensOf(c: AppContext, body: ChatRequest): number | undefined {
  const [field, ...others] = (["max_completion_tokens", "max_tokens"] as const).filter((name) => {
    const tokens = body[name] ?? undefined;
    if (tokens !== undefined && tokens < 1) warn(c, name, "It is below 1, so it sets no limit.");
    return tokens !== undefined && tokens >= 1;
  });
  if (!field) return undefined;
  for (const other of others) if (body[other] !== body[field]) warn(c, other, `\`${field}\` was used in its place.`);
  return Number(body[field]);
}

export function readSettings(c: AppContext, body: ChatRequest): RunSettings {
  if ((body.n ?? 1) !== 1) warn(c, "n", "An agent gives one answer, so there is one choice.");
  return { sampling: samplingOf(body), maxTokens: maxTokensOf(c, body), outputSchema: outputSchemaOf(body) };
}
