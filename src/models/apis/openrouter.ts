import { type MetadataExtractor, OpenAICompatibleChatLanguageModel } from "@ai-sdk/openai-compatible";
import type { LanguageModelV4Message, LanguageModelV4Usage } from "@ai-sdk/provider";
import type { AssistantPart, Json } from "../../api/entries.ts";
import { limits } from "../../limits/index.ts";
import { bearerHeaders } from "../endpoint.ts";
import { replyTooLong } from "../failure.ts";
import type { Finish, ModelStream } from "../reply.ts";
import { type Call, callOptions, sdkReasoning } from "./api.ts";
import { bindsThinking, withoutThinking } from "./bound-thinking.ts";
import { withClaudeNames } from "./claude-names.ts";

/** A block of `reasoning_details`, which carries the signatures of the model behind OpenRouter. */
type Detail = Record<string, Json>;

interface SentMessage {
  content: string | null | Record<string, unknown>[];
  cache_control?: unknown;
  reasoning_content?: string;
  reasoning?: string;
}

const CACHE_MARK = { openaiCompatible: { cache_control: { type: "ephemeral" } } };

export async function open(call: Call): Promise<ModelStream> {
  const { request, endpoint, connection } = call;
  const options = request.model.id.includes("anthropic/")
    ? withClaudeNames(callOptions(call, { plainText: true, cacheMark: CACHE_MARK }))
    : callOptions(call, { plainText: true });
  const level = sdkReasoning(call);
  const model = new OpenAICompatibleChatLanguageModel(request.model.id, {
    provider: "openrouter",
    url: ({ path }) => endpoint.baseUrl + path,
    headers: () => bearerHeaders(endpoint),
    fetch: connection.fetcher(endpoint),
    includeUsage: true,
    metadataExtractor: detailsExtractor,
    convertUsage,
    transformRequestBody: (body) => ({
      ...body,
      messages: body.messages.map(withReasoning).map(withMarkOnText),
      // Models that always think refuse `none`, so `off` leaves the choice to the model.
      ...(level && level !== "none" && { reasoning: { effort: level } }),
    }),
  });
  const prompt = bindsThinking(request.model.id) ? withoutThinking(options.prompt) : options.prompt.map(withDetails);
  return (await model.doStream({ ...options, prompt })).stream;
}

export function complete(parts: AssistantPart[], { providerMetadata }: Finish): AssistantPart[] {
  const details = providerMetadata?.openrouter?.details as Detail[] | undefined;
  if (!details?.length) return parts;
  const text = parts.map((part) => (part.type === "thinking" ? part.text : "")).join("");
  const rest = parts.filter((part) => part.type !== "thinking");
  return [{ type: "thinking", text, providerData: { openrouter: { details } } }, ...rest];
}

/** Thinking that came without details goes back under OpenRouter's name for it. */
function withReasoning({ reasoning_content: reasoning, ...message }: SentMessage): SentMessage {
  return { ...message, reasoning };
}

/** The SDK puts a cache mark on a whole message or on an image. OpenRouter takes one only on a part that is text. */
function withMarkOnText({ cache_control, ...message }: SentMessage): SentMessage {
  const { content } = message;
  if (!Array.isArray(content)) {
    return cache_control ? { ...message, content: [{ type: "text", text: content, cache_control }] } : message;
  }
  const marked = content.findLastIndex((part) => part.cache_control);
  const end = content.findLastIndex((part, index) => part.type === "text" && index <= marked);
  const parts = content.map((part, index) => ({
    ...part,
    cache_control: index === end ? content[marked]?.cache_control : undefined,
  }));
  return { ...message, content: parts };
}

function withDetails(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== "assistant") return message;
  const details = message.content[0]?.providerOptions?.openrouter?.details;
  if (!details) return message;
  const content = message.content.slice(1);
  return { role: "assistant", content, providerOptions: { openaiCompatible: { reasoning_details: details } } };
}

const detailsExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: Detail[] = [];
    let chars = 0;
    return {
      processChunk(chunk) {
        const { choices } = chunk as { choices?: { delta?: { reasoning_details?: Detail[] } }[] };
        for (const piece of choices?.[0]?.delta?.reasoning_details ?? []) chars += addPiece(details, piece);
        if (chars > limits.modelReplyChars) throw replyTooLong();
      },
      buildMetadata: () => ({ openrouter: { details } }),
    };
  },
};

/** A block's text comes in pieces and its signature last, and it must go back whole. Returns how much it grew. */
function addPiece(details: Detail[], piece: Detail): number {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature && !last.data;
  if (!continues) {
    details.push({ ...piece });
    return JSON.stringify(piece).length;
  }
  const text = String(piece[field] ?? "");
  last[field] = String(last[field] ?? "") + text;
  if (piece.signature) last.signature = piece.signature;
  return text.length + String(piece.signature ?? "").length;
}

/** The SDK's own conversion leaves out what was written to the cache. */
function convertUsage(usage: unknown): LanguageModelV4Usage {
  const { prompt_tokens, completion_tokens, prompt_tokens_details: cache } = Object(usage);
  return {
    inputTokens: {
      total: prompt_tokens,
      noCache: undefined,
      cacheRead: cache?.cached_tokens,
      cacheWrite: cache?.cache_write_tokens,
    },
    outputTokens: { total: completion_tokens, text: undefined, reasoning: undefined },
  };
}
