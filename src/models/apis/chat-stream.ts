import type { LanguageModelV4FinishReason, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import type { Usage } from "../../api/entries.ts";
import type { ModelStream } from "../reply.ts";
import { ToolCalls } from "./chat-calls.ts";
import { type ChatUsage, chunksOf, type Delta } from "./chat-chunks.ts";

/** Servers' words for an end that is not the model's own. Any other word is a plain stop, with or without tool calls. */
const ENDINGS: [RegExp, LanguageModelV4FinishReason["unified"]][] = [
  [/^(length|max_tokens|model_length|model_context_window_exceeded)$/i, "length"],
  [/^(content_filter|sensitive|safety|refusal)/i, "content-filter"],
  [/error|^abort|^insufficient_system_resource$/i, "error"],
];

/** Reads a chat completion from any server that calls itself OpenAI-compatible. The SDK's reader refuses or garbles many. */
export async function* readChat(body: ReadableStream<Uint8Array>, maxOutputTokens: number): ModelStream {
  const calls = new ToolCalls();
  const used: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  let reason: LanguageModelV4FinishReason | undefined;
  let [isDone, hasContent, refused] = [false, false, false];

  for await (const chunk of chunksOf(body)) {
    isDone = chunk === "done";
    if (chunk === "done") break;
    const choice = chunk.choices?.[0];
    for (const usage of [chunk.usage, choice?.usage, chunk.x_groq?.usage]) if (usage) raise(used, usage);
    // A last chunk may repeat the whole reply as `message`.
    const delta: Delta | null | undefined = choice?.delta ?? (hasContent ? undefined : choice?.message);
    for (const event of delta ? eventsOf(delta, calls) : []) {
      hasContent = true;
      yield event;
    }
    refused ||= Boolean(delta?.refusal);
    for (const raw of [choice?.finish_reason, choice?.native_finish_reason]) {
      if (!raw || raw === "null" || (reason && reason.unified !== "stop")) continue;
      reason = { unified: ENDINGS.find(([words]) => words.test(raw))?.[1] ?? "stop", raw };
    }
  }

  if (!reason && !(isDone && hasContent && !calls.areUnfinished)) return;
  reason ??= { unified: "stop", raw: undefined };
  if (reason.unified === "stop" && refused) reason = { unified: "content-filter", raw: "refusal" };
  // Some servers say `tool_calls` of a call that the output limit cut short.
  if (reason.unified === "stop" && calls.areUnfinished && used.output >= maxOutputTokens) reason.unified = "length";
  yield* calls.finish();
  yield {
    type: "finish",
    finishReason: reason,
    usage: {
      inputTokens: { total: used.input, noCache: undefined, cacheRead: used.cacheRead, cacheWrite: used.cacheWrite },
      outputTokens: { total: used.output, text: undefined, reasoning: undefined },
    },
  };
}

function* eventsOf(delta: Delta, calls: ToolCalls): Iterable<LanguageModelV4StreamPart> {
  const { content, refusal, tool_calls: pieces, function_call: legacy } = delta;
  const blocks = [
    { thinking: delta.reasoning_content || delta.reasoning || delta.reasoning_text, text: undefined },
    ...(Array.isArray(content) ? content : [{ thinking: undefined, text: content }]),
    { thinking: undefined, text: refusal },
  ];
  for (const { thinking, text } of blocks) {
    const thought = Array.isArray(thinking) ? thinking.map((it) => it.text ?? "").join("") : thinking;
    if (thought) yield { type: "reasoning-delta", id: "", delta: thought };
    if (text) yield { type: "text-delta", id: "", delta: text };
  }
  for (const piece of pieces ?? []) yield* calls.add(piece);
  if (!pieces?.length && (legacy?.name || legacy?.arguments)) yield* calls.add({ function: legacy });
}

/** Counts may come with every chunk, as running totals or as zeros, so the highest stands. */
function raise(used: Usage, usage: ChatUsage): void {
  const { prompt_tokens: input, total_tokens: total, prompt_tokens_details: cache } = usage;
  const cached = cache?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens;
  used.input = Math.max(used.input, input ?? 0);
  // Some servers count thinking only in the total, and bill it as output.
  used.output = Math.max(used.output, usage.completion_tokens ?? 0, input && total ? total - input : 0);
  used.cacheRead = Math.max(used.cacheRead, cached ?? 0);
  used.cacheWrite = Math.max(used.cacheWrite, cache?.cache_write_tokens ?? 0);
}
