import { EventSourceParserStream } from "eventsource-parser/stream";
import { reportedError } from "../failure.ts";
import { parseJson } from "./chat-chunks.ts";

interface InputItem {
  type?: string;
  role?: string;
  summary?: { text: string }[];
  encrypted_content?: string;
}

/** The fields that are mended here. The SDK checks the whole event afterwards. */
interface StreamEvent {
  type?: string;
  error?: unknown;
  item?: { id?: string; call_id?: string };
  item_id?: string;
  output_index?: number;
  response?: { usage?: { output_tokens?: number }; incomplete_details?: { reason: string } };
}

/** Stands between the SDK, which knows the Responses API only as OpenAI speaks it, and a server such as llama.cpp. */
export function compatibleResponses(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const request: { input: InputItem[]; max_output_tokens: number } = JSON.parse(String(init?.body));
    const input = request.input.flatMap(spelledOut);
    const { body, headers } = await send(url, { ...init, body: JSON.stringify({ ...request, input }) });
    const events = body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .pipeThrough(mending(request.max_output_tokens));
    return new Response(events, { headers });
  };
}

/** llama.cpp refuses a reply without its `type`, and thinking without its `content`. */
function spelledOut(item: InputItem): object[] {
  if (item.role) return [{ type: "message", ...item }];
  if (item.type !== "reasoning" || item.encrypted_content) return [item];
  const content = item.summary?.map(({ text }) => ({ type: "reasoning_text", text }));
  return content?.length ? [{ ...item, summary: [], content }] : [];
}

function mending(maxOutputTokens: number): TransformStream<{ data: string }, Uint8Array> {
  const encoder = new TextEncoder();
  const indexes = new Map<string, number>();
  return new TransformStream({
    transform({ data }, controller) {
      const event = parseJson(data);
      // What is no event, such as `[DONE]`, is the SDK's to judge.
      const json = event instanceof Object ? JSON.stringify(mended(indexed(event, indexes), maxOutputTokens)) : data;
      controller.enqueue(encoder.encode(`data: ${json}\n\n`));
    },
  });
}

/** The SDK wants an id on each item, and its place in the reply on each of its events. */
function indexed(event: StreamEvent, indexes: Map<string, number>): StreamEvent {
  const id = event.item?.id ?? event.item?.call_id ?? event.item_id;
  if (id === undefined) return event;
  if (event.type === "response.output_item.added") indexes.set(id, indexes.size);
  const item = event.item && { ...event.item, id };
  return { ...event, item, output_index: event.output_index ?? indexes.get(id) ?? indexes.size };
}

function mended(event: StreamEvent, maxOutputTokens: number): object {
  const { type, error, response } = event;
  if (error) throw reportedError(error);
  switch (type) {
    case "response.created":
    case "response.in_progress":
      // The SDK demands these, and Covey reads none of them.
      return { type, response: { id: "", created_at: 0, model: "" } };
    case "response.reasoning_text.delta":
      // The SDK passes thinking on only as a summary. Without it, a long thought would count as silence.
      return { ...event, type: "response.reasoning_summary_text.delta", summary_index: 0 };
    case "response.completed":
      // llama.cpp says this also of a reply that the limit cut short.
      if (response?.usage?.output_tokens !== maxOutputTokens) return event;
      return { ...event, response: { ...response, incomplete_details: { reason: "max_output_tokens" } } };
    default:
      return event;
  }
}
