import type { LanguageModelV4Message, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { z } from "zod";
import { bearerHeaders } from "../endpoint.ts";
import { ModelError } from "../failure.ts";
import type { ModelStream } from "../reply.ts";
import { basicEffort, type Call, callOptions, thinkingLevel } from "./api.ts";
import { linesOf } from "./lines.ts";

export { restoreThinkTag as complete } from "./think-tag.ts";

const toolCall = z.object({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});
const lineSchema = z.object({
  error: z.unknown().optional(),
  message: z
    .object({ content: z.string().nullish(), thinking: z.string().nullish(), tool_calls: z.array(toolCall).nullish() })
    .optional(),
  done: z.boolean().optional(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});
type Line = z.infer<typeof lineSchema>;

/** Ollama's own protocol. Its OpenAI route cannot set the size of the context, and silently cuts a longer prompt. */
export async function open(call: Call): Promise<ModelStream> {
  const { request, endpoint, connection } = call;
  const { prompt, tools, maxOutputTokens } = callOptions(call, { plainText: true });
  const response = await connection.fetcher(endpoint)(`${endpoint.baseUrl.replace(/\/(v1|api)$/, "")}/api/chat`, {
    method: "POST",
    headers: { "content-type": "application/json", ...bearerHeaders(endpoint) },
    signal: connection.signal,
    body: JSON.stringify({
      model: request.model.id,
      stream: true,
      messages: prompt.flatMap(toMessages),
      tools: tools?.map(({ name, description, inputSchema: parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
      think: think(call),
      // Otherwise a prompt that does not fit silently loses its oldest messages, and the task with them.
      truncate: false,
      options: { num_ctx: request.model.contextWindow, num_predict: maxOutputTokens, ...samplingOptions(call) },
    }),
  });
  return readEvents(response.body as ReadableStream<Uint8Array>);
}

function samplingOptions({ request: { sampling = {} } }: Call): object {
  return {
    temperature: sampling.temperature,
    top_p: sampling.topP,
    stop: sampling.stopSequences,
    seed: sampling.seed,
    presence_penalty: sampling.presencePenalty,
    frequency_penalty: sampling.frequencyPenalty,
  };
}

/** Only gpt-oss takes a level. The others take on or off. */
function think(call: Call): boolean | string | undefined {
  const level = thinkingLevel(call);
  if (level === undefined || level === "adaptive") return undefined;
  return level !== "off" && (call.request.model.id.includes("gpt-oss") ? basicEffort(level) : true);
}

function toMessages(message: LanguageModelV4Message): object[] {
  if (message.role === "system") return [{ role: "system", content: message.content }];
  const [content, thinking, images, calls, results]: [string[], string[], unknown[], object[], object[]] = [
    [],
    [],
    [],
    [],
    [],
  ];
  for (const part of message.content) {
    if (part.type === "text") content.push(part.text);
    if (part.type === "reasoning") thinking.push(part.text);
    if (part.type === "file" && part.data.type === "data") images.push(part.data.data);
    if (part.type === "tool-call")
      calls.push({ id: part.toolCallId, function: { name: part.toolName, arguments: part.input } });
    if (part.type === "tool-result" && "value" in part.output) {
      results.push({
        role: "tool",
        tool_call_id: part.toolCallId,
        tool_name: part.toolName,
        content: part.output.value,
      });
    }
  }
  if (message.role === "tool") return results;
  return [
    {
      role: message.role,
      content: content.join("\n\n"),
      ...(thinking.length > 0 && { thinking: thinking.join("") }),
      ...(images.length > 0 && { images }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

async function* readEvents(body: ReadableStream<Uint8Array>): ModelStream {
  for await (const lines of linesOf(body)) {
    for (const line of lines) if (line.trim()) yield* toEvents(parseLine(line));
  }
}

function parseLine(line: string): Line {
  try {
    return lineSchema.parse(JSON.parse(line));
  } catch {
    throw new ModelError("retryable", "A line of the stream is cut short, or is not in Ollama's format.");
  }
}

function* toEvents({ error, message, ...line }: Line): Iterable<LanguageModelV4StreamPart> {
  if (error) yield { type: "error", error };
  if (message?.thinking) yield { type: "reasoning-delta", id: "", delta: message.thinking };
  if (message?.content) yield { type: "text-delta", id: "", delta: message.content };
  for (const {
    id,
    function: { name, arguments: input },
  } of message?.tool_calls ?? []) {
    const text = typeof input === "string" ? input : JSON.stringify(input ?? {});
    yield { type: "tool-call", toolCallId: id || `call_${crypto.randomUUID()}`, toolName: name, input: text };
  }
  if (!line.done) return;
  yield {
    type: "finish",
    finishReason: { unified: line.done_reason === "length" ? "length" : "stop", raw: line.done_reason },
    usage: {
      inputTokens: { total: line.prompt_eval_count, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: line.eval_count, text: undefined, reasoning: undefined },
    },
  };
}
