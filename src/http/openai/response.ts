import { SSE_HEADERS, SSE_KEEP_ALIVE } from "../../actor/stream.ts";
import type { Usage } from "../../api/entries.ts";
import type { CompletionEvent } from "../../objects/session/requests/completion.ts";
import { secondsToNextDay } from "../../objects/session/requests/completion.ts";
import { Refusal, type RefusalStatus } from "../../refusal.ts";
import type { AppContext } from "../context.ts";
import { answerError } from "../errors.ts";
import { KEY_REUSED } from "../repeats.ts";
import { streamText } from "../stream-text.ts";
import { warn } from "../warnings.ts";
import { SAMPLING_FIELDS } from "./settings.ts";

type Done = Extract<CompletionEvent, { type: "done" }>;
type Events = AsyncGenerator<CompletionEvent | undefined>;

export interface Head {
  id: string;
  created: number;
  model: string;
}

function usageOf({ input, output, cacheRead }: Usage): object {
  const details = { cached_tokens: cacheRead };
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: details,
  };
}

const STATUSES: Record<string, RefusalStatus> = { run_killed: 409, over_quota: 429 };

function warnOfAnswer(c: AppContext, { keyReused, unsupported = [] }: Done): void {
  if (keyReused) warn(c, "Idempotency-Key", KEY_REUSED);
  for (const [setting, field] of Object.entries(SAMPLING_FIELDS)) {
    if (unsupported.includes(setting)) warn(c, field, "The agent's model does not take it as it was given.");
  }
}

const finishReason = ({ cutOff }: Done): string => (cutOff ? "length" : "stop");

export async function wholeAnswer(c: AppContext, head: Head, events: Events): Promise<Response> {
  for await (const event of events) {
    if (event?.type !== "done") continue;
    const { text, usage, error } = event;
    warnOfAnswer(c, event);
    if (error) {
      const retryAfter = error.type === "over_quota" ? secondsToNextDay(c.var.network.now()) : undefined;
      const response = answerError(new Refusal(STATUSES[error.type] ?? 502, error.type, error.message, retryAfter), c);
      // The work has had its retries. The OpenAI SDKs would otherwise start all of it again.
      response.headers.set("x-should-retry", "false");
      return response;
    }
    const choice = {
      index: 0,
      message: { role: "assistant", content: text, refusal: null },
      finish_reason: finishReason(event),
      logprobs: null,
    };
    return Response.json({ ...head, object: "chat.completion", choices: [choice], usage: usageOf(usage) });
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
        warnOfAnswer(c, event);
        const { warnings } = c.var;
        yield delta({}, finishReason(event), warnings.length > 0 ? { warnings } : {});
        if (includeUsage) yield chunk({ choices: [], usage: usageOf(event.usage) });
      }
    }
  } catch {
    yield data({ error: { type: "unavailable", message: "The session cannot be reached. Its work goes on." } });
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
