import { createParser } from "eventsource-parser";
import { z } from "zod";
import { limits } from "../../limits/index.ts";
import { ModelError, reportedError } from "../failure.ts";
import { linesOf } from "./lines.ts";

/** Servers fill these with anything, such as `false`, when they have nothing to say. */
const text = z.string().nullish().catch(undefined);
const tokens = z.number().nullish().catch(undefined);

const usageSchema = z.object({
  prompt_tokens: tokens,
  completion_tokens: tokens,
  total_tokens: tokens,
  prompt_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
  prompt_cache_hit_tokens: tokens,
  cached_tokens: tokens,
});
export type ChatUsage = z.infer<typeof usageSchema>;

const functionSchema = z.object({ name: text, arguments: z.unknown().optional() }).nullish();
const callPieceSchema = z.object({
  index: z.number().nullish(),
  id: text.optional(),
  function: functionSchema,
  extra_content: z.object({ google: z.object({ thought_signature: text }).nullish() }).nullish(),
});
export type CallPiece = z.infer<typeof callPieceSchema>;

const blockSchema = z.object({ text, thinking: z.union([z.string(), z.array(z.object({ text }))]).nullish() });
const deltaSchema = z.object({
  content: z.union([z.string(), z.array(blockSchema)]).nullish(),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_text: text,
  tool_calls: z.array(callPieceSchema).nullish(),
  function_call: functionSchema,
});
export type Delta = z.infer<typeof deltaSchema>;

const choiceSchema = z.object({
  delta: deltaSchema.nullish(),
  message: deltaSchema.nullish(),
  finish_reason: text,
  native_finish_reason: text,
  usage: usageSchema.nullish(),
});
const chunkSchema = z.object({
  choices: z.array(choiceSchema).nullish(),
  usage: usageSchema.nullish(),
  x_groq: z.object({ usage: usageSchema.nullish() }).nullish(),
});
type Chunk = z.infer<typeof chunkSchema>;

/** The chunks of a chat completion, and `done` if the server said that there are no more. Throws the errors among them. */
export async function* chunksOf(body: ReadableStream<Uint8Array>): AsyncGenerator<Chunk | "done"> {
  const events: { event?: string; data: string }[] = [];
  let isStream = false;
  let otherLines = "";
  const parser = createParser({
    onEvent: (event) => events.push(event),
    onError: ({ field, value = "", line = "" }) => {
      // Older llama.cpp puts an error in a field of its own.
      if (field === "error") events.push({ event: "error", data: value });
      else if (otherLines.length < limits.modelEventBytes) otherLines += line;
    },
  });
  for await (const lines of linesOf(body)) {
    // The parser reports a line that is no part of an event only if it gets that line whole.
    for (const line of lines) parser.feed(`${line}\n`);
    for (const { event, data } of events.splice(0)) {
      isStream = true;
      if (data.trim() === "[DONE]") return yield "done";
      const json = parseJson(data);
      if (event === "error") throw reportedError(errorIn(json) ?? json ?? data);
      if (event !== "ping" && data.trim()) yield toChunk(json);
    }
  }
  if (!otherLines.trim()) return;

  // The server has ignored `stream`, or has written an error where an event belongs.
  const [json] = [parseJson(otherLines)].flat();
  const { choices, message, msg, detail, code } = Object(json);
  if (errorIn(json) || choices) yield* [toChunk(json), "done" as const];
  else if (message || msg || detail) throw reportedError({ code, message: message ?? msg ?? JSON.stringify(detail) });
  else if (!isStream) {
    throw new ModelError("retryable", "The answer is not a chat completion. Check the provider's baseUrl and api.");
  }
}

function toChunk(json: unknown): Chunk {
  const error = errorIn(json);
  if (error) throw reportedError(error);
  const chunk = chunkSchema.safeParse(json);
  if (chunk.success) return chunk.data;
  const field = chunk.error.issues[0]?.path.join(".");
  const fault = field ? `has a ${field} that is not in OpenAI's format` : "is cut short, or is not JSON";
  throw new ModelError("retryable", `An event of the stream ${fault}.`);
}

function errorIn(json: unknown): unknown {
  const { error, object, choices, base_resp: miniMax } = Object(json);
  if (miniMax?.status_code) return { message: `${miniMax.status_msg} (${miniMax.status_code})` };
  return error || choices?.[0]?.error || (object === "error" ? json : undefined);
}

/** Gives nothing for text that is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
