import { SSE_HEADERS, SSE_KEEP_ALIVE } from "../../actor/stream.ts";
import type { ChatCompletion } from "../../api/completions.ts";
import type { Usage } from "../../api/entries.ts";
import type { CompletionEvent, Done } from "../../objects/session/requests/completion.ts";
import type { AppContext } from "../context.ts";
import { streamText } from "../stream-text.ts";
import { failedAnswer, UNREACHABLE, warnOfAnswer } from "./outcome.ts";

type Events = AsyncGenerator<CompletionEvent | undefined>;

export interface Head {
  id: string;
  created: number;
  model: string;
}

function usageOf({ input, output, cacheRead }: Usage): ChatCompletion["usage"] {
  const details = { cached_tokens: cacheRead };
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: details,
  };
}

function finishReason({ cutOff, toolCalls }: Done): "stop" | "length" | "tool_calls" {
  if (toolCalls) return "tool_calls";
  return cutOff ? "length" : "stop";
}

function toolCallsOf({ toolCalls }: Done) {
  return toolCalls?.map(({ id, ...call }) => ({ id, type: "function" as const, function: call }));
}

export async function wholeAnswer(c: AppContext, head: Head, events: Events): Promise<Response> {
  for await (const event of events) {
    if (event?.type !== "done") continue;
    const { text, usage, error, toolCalls } = event;
    warnOfAnswer(c, event);
    if (error) return failedAnswer(c, error);
    const content = toolCalls && !text ? null : text;
    const message = { role: "assistant" as const, content, refusal: null, tool_calls: toolCallsOf(event) };
    const choices = [{ index: 0, message, finish_reason: finishReason(event), logprobs: null }];
    const completion: ChatCompletion = { ...head, object: "chat.completion", choices, usage: usageOf(usage) };
    return Response.json(completion);
  }
  throw new Error("The session gave no answer");
}

async function* chunks(c: AppContext, head: Head, events: Events, includeUsage: boolean): AsyncGenerator<string> {
  const data = (body: object): string => `data: ${JSON.stringify(body)}\n\n`;
  const chunk = (rest: object): string => data({ ...head, object: "chat.completion.chunk", ...rest });
  const delta = (change: object, finish_reason: string | null = null, more = {}): string =>
    chunk({ choices: [{ index: 0, delta: change, finish_reason }], ...more });
  /** What has been sent of the latest model call that said anything. */
  let sent = "";
  let isNewCall = false;
  const send = (text: string): string => {
    const gap = isNewCall && sent ? "\n\n" : "";
    sent = (isNewCall ? "" : sent) + text;
    isNewCall = false;
    return delta({ content: gap + text });
  };
  yield delta({ role: "assistant", content: "" });
  try {
    for await (const event of events) {
      if (!event) yield SSE_KEEP_ALIVE;
      else if (event.type === "start") isNewCall = true;
      else if (event.type === "delta") yield send(event.text);
      else if (event.error) yield data({ error: event.error });
      else {
        isNewCall = !event.text.startsWith(sent.trimEnd());
        const rest = isNewCall ? event.text : event.text.slice(sent.length);
        if (rest) yield send(rest);
        for (const [index, call] of (toolCallsOf(event) ?? []).entries())
          yield delta({ tool_calls: [{ index, ...call }] });
        warnOfAnswer(c, event);
        const { warnings } = c.var;
        yield delta({}, finishReason(event), warnings.length > 0 ? { warnings } : {});
        if (includeUsage) yield chunk({ choices: [], usage: usageOf(event.usage) });
      }
    }
  } catch {
    yield data({ error: UNREACHABLE });
  }
  yield "data: [DONE]\n\n";
}

/** A refusal comes before the first event, while it can still be a status. */
export async function streamedAnswer(
  c: AppContext,
  head: Head,
  events: Events,
  includeUsage: boolean,
): Promise<Response> {
  await events.next();
  return streamText(chunks(c, head, events, includeUsage), SSE_HEADERS["content-type"]);
}
