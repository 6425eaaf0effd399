import { type ContentPart, filesOf, type Message, withoutPdfs } from "../api/entries.ts";
import type { ModelRequest } from "./types.ts";

const LEFT_OUT: ContentPart = { type: "text", text: "[An image was left out, because the model refused an image.]" };

/** The providers' words for what they refused, and how to do without it. Each gives nothing once that is gone. */
const CONCESSIONS: [RegExp, (request: ModelRequest) => ModelRequest | undefined][] = [
  [/pdf|document|file|page|image|too large/i, withPdfsAsText],
  [/image/i, withFewerImages],
  [/reasoning_content|signature.*thinking|thought.signature|encrypted.content/i, withoutPastThinking],
  [/does not support thinking|reasoning.?effort/i, withoutThinkingLevel],
  [/tool.?choice/i, withoutToolChoice],
];

/**
 * The request without what a provider refused for this reason, if it can do without.
 * What is in a transcript is sent with every later step, so one refused image would otherwise end a session for good.
 */
export function concede(request: ModelRequest, reason: string): ModelRequest | undefined {
  return CONCESSIONS.map(([words, without]) => (words.test(reason) ? without(request) : undefined)).find(Boolean);
}

function withPdfsAsText(request: ModelRequest): ModelRequest | undefined {
  const hasPdf = request.messages.flatMap(filesOf).some((file) => file.pdf);
  return hasPdf ? { ...request, messages: request.messages.map(withoutPdfs) } : undefined;
}

/** First the images that the model has already answered go, then the new ones. */
function withFewerImages(request: ModelRequest): ModelRequest | undefined {
  const first = request.messages.findIndex(({ parts }) => parts.some((part) => part.type === "image"));
  if (first < 0) return undefined;
  const lastReply = request.messages.findLastIndex((message) => message.role === "assistant");
  const end = first < lastReply ? lastReply : request.messages.length;
  const messages = request.messages.map((message, index): Message => {
    if (index >= end || message.role === "assistant") return message;
    return { ...message, parts: message.parts.map((part) => (part.type === "image" ? LEFT_OUT : part)) };
  });
  return { ...request, messages };
}

/** A reply that names no model is sent as another model's is: without its thinking and signatures. */
function withoutPastThinking(request: ModelRequest): ModelRequest | undefined {
  const isOwn = (message: Message): boolean => message.role === "assistant" && message.model === request.model.ref;
  if (!request.messages.some(isOwn)) return undefined;
  return { ...request, messages: request.messages.map((it) => (isOwn(it) ? { ...it, model: undefined } : it)) };
}

function withoutThinkingLevel(request: ModelRequest): ModelRequest | undefined {
  return request.thinking && { ...request, thinking: undefined };
}

function withoutToolChoice(request: ModelRequest): ModelRequest | undefined {
  return request.mustCallTool ? { ...request, mustCallTool: false } : undefined;
}
