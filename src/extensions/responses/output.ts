import type { Usage } from "../../api/entries.ts";
import type { ApiError } from "../../api/problems.ts";
import type { AppContext } from "../../http/context.ts";
import type { Done } from "../../objects/session/requests/completion.ts";
import type { ClientCall } from "../../objects/session/tools/client-tools.ts";
import { messageId } from "./ids.ts";
import type { Snapshot } from "./protocol.ts";
import type { OutputItem, ResponseObject, TextPart } from "./wire.ts";

export function textPart(text: string): TextPart {
  return { type: "output_text", text, annotations: [], logprobs: [] };
}

export function messageItem(id: string, status: OutputItem["status"], content: TextPart[]): OutputItem {
  return { type: "message", id, status, role: "assistant", content };
}

export function callItem({ id, ...call }: ClientCall): OutputItem & { type: "function_call" } {
  return { type: "function_call", id: id.replace("call", "fc"), status: "completed", call_id: id, ...call };
}

/** An answer that ends without calls has a message, even if that is empty. */
export function hasMessage({ error, text, toolCalls }: Done): boolean {
  return !error && (text !== "" || !toolCalls);
}

function outputOf(id: string, done: Done): OutputItem[] {
  const message = messageItem(messageId(id, 0), done.cutOff ? "incomplete" : "completed", [textPart(done.text)]);
  return [...(hasMessage(done) ? [message] : []), ...(done.toolCalls ?? []).map(callItem)];
}

function statusOf({ error, cutOff }: Done): ResponseObject["status"] {
  if (error) return error.type === "run_killed" ? "cancelled" : "failed";
  return cutOff ? "incomplete" : "completed";
}

/** OpenAI's types allow only its own codes. */
function errorOf({ type, message }: ApiError): ResponseObject["error"] {
  return { code: type === "over_quota" ? "rate_limit_exceeded" : "server_error", message };
}

function usageOf({ input, output, cacheRead, cacheWrite }: Usage): ResponseObject["usage"] {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: input + output,
  };
}

export function toResponse(c: AppContext, { head, progress }: Snapshot): ResponseObject {
  const { id, createdAtMs, settings } = head;
  const done = typeof progress === "string" ? undefined : progress;
  const status = typeof progress === "string" ? progress : statusOf(progress);
  return {
    id,
    object: "response",
    created_at: Math.floor(createdAtMs / 1000),
    status,
    output: done ? outputOf(id, done) : [],
    error: status === "failed" && done?.error ? errorOf(done.error) : null,
    incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
    usage: done ? usageOf(done.usage) : null,
    ...settings,
    // The app's server may have made the response, and its prompt is not for its user's eyes.
    ...(c.var.token && { instructions: null, tools: [] }),
  };
}
