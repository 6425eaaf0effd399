import type { z } from "zod";
import type { ChatRequest, outputFormatSchema } from "../../api/completions.ts";
import type { Sampling } from "../../models/types.ts";
import type { RunSettings } from "../../objects/session/requests/completion-settings.ts";
import { assertUsable } from "../../text/output-schema.ts";
import type { AppContext } from "../context.ts";
import { warn } from "../warnings.ts";
import { readClientTools, type ToolChoice } from "./tools.ts";

/** The request's name for each sampling setting. */
export const SAMPLING_FIELDS = {
  temperature: "temperature",
  topP: "top_p",
  stopSequences: "stop",
  seed: "seed",
  presencePenalty: "presence_penalty",
  frequencyPenalty: "frequency_penalty",
} as const satisfies Record<keyof Sampling, keyof ChatRequest>;

export function samplingOf(body: Pick<ChatRequest, (typeof SAMPLING_FIELDS)[keyof Sampling]>): Sampling | undefined {
  const stops = [body.stop ?? []].flat().filter(Boolean);
  const given = { ...body, stop: stops.length > 0 ? stops : undefined };
  const set = Object.entries(SAMPLING_FIELDS).flatMap(([name, field]) => {
    const value = given[field] ?? undefined;
    return value === undefined ? [] : [[name, value]];
  });
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

export function toOutputSchema(
  { name, description, schema }: z.infer<typeof outputFormatSchema>,
  field: string,
): object {
  const whole = { title: name ?? undefined, description: description ?? undefined, ...schema };
  assertUsable(whole, field);
  return whole;
}

function outputSchemaOf({ response_format: format }: ChatRequest): object | undefined {
  if (format?.type !== "json_schema") return format?.type === "json_object" ? { type: "object" } : undefined;
  return toOutputSchema(format.json_schema, "response_format.json_schema.schema");
}

function toolChoiceOf({ tool_choice: choice }: ChatRequest): ToolChoice {
  if (!choice || typeof choice === "string") return { mode: choice ?? "auto" };
  if (choice.type === "function") return { mode: "forced", names: [choice.function.name] };
  const { mode, tools } = choice.allowed_tools;
  return { mode, names: tools.map((tool) => tool.function.name) };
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
  const functions = (body.tools ?? []).map((tool) => tool.function);
  return {
    sampling: samplingOf(body),
    maxTokens: maxTokensOf(c, body),
    outputSchema: outputSchemaOf(body),
    clientTools: readClientTools(c, functions, toolChoiceOf(body), body.parallel_tool_calls),
    metadata: body.metadata ?? undefined,
  };
}
