import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4TextPart,
  LanguageModelV4ToolResultPart,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import { type AssistantPart, type ContentPart, textOf, textParts } from "../api/entries.ts";
import type { ModelConfig } from "../config/sections/models.ts";
import { type Exchange, type ToolResult, toExchanges } from "./repair.ts";
import type { ModelRequest } from "./types.ts";

/** How a protocol wants its messages. */
export interface Dialect {
  /** Set for chat protocols, where a message without images is one string and a tool's result can hold none. */
  plainText?: boolean;
  /** Marks the end of a prefix for the provider to cache, where it caches only on request. */
  cacheMark?: SharedV4ProviderOptions;
}

type UserContent = LanguageModelV4TextPart | LanguageModelV4FilePart;
type AssistantContent = Extract<LanguageModelV4Message, { role: "assistant" }>["content"][number];

const IMAGE_TYPES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp"]);
/** Providers need something in the user's role before the first reply and between two replies. */
const FILLER = "(continue)";

export function toPrompt(request: ModelRequest, entry: ModelConfig, dialect: Dialect): LanguageModelV4Prompt {
  // Writing to a cache costs extra, and a lone message without tools, such as a request for a summary, is not sent again.
  const cacheMark = request.tools.length || request.messages.length > 1 ? dialect.cacheMark : undefined;
  const prompt: LanguageModelV4Prompt = [];
  if (request.system.trim()) {
    prompt.push({ role: "system", content: request.system.toWellFormed(), providerOptions: cacheMark });
  }
  const exchanges = toExchanges(request.messages, request.model.ref);
  exchanges.forEach((exchange, index) => {
    const fromEnd = exchanges.length - 1 - index;
    if (exchange.reply.length) prompt.push({ role: "assistant", content: exchange.reply.map(toAssistantContent) });
    const { results, said } = toAnswers(exchange, entry, dialect);
    // The mark before the last is where the previous call wrote its cache. Providers search only a little way back for it.
    const end = cacheMark && fromEnd <= 1 ? (said.at(-1) ?? results.at(-1)) : undefined;
    if (end) end.providerOptions = cacheMark;
    if (fromEnd === 0 && request.reminder?.trim()) said.push({ type: "text", text: request.reminder.toWellFormed() });

    if (results.length) prompt.push({ role: "tool", content: results });
    if (!said.length) return;
    if (results.length && entry.compat?.requiresAssistantAfterToolResult) {
      prompt.push({ role: "assistant", content: [{ type: "text", text: "I have the results." }] });
    }
    prompt.push({ role: "user", content: dialect.plainText && !cacheMark ? joinText(said) : said });
  });
  return prompt;
}

function toAnswers(
  exchange: Exchange,
  entry: ModelConfig,
  { plainText }: Dialect,
): { results: LanguageModelV4ToolResultPart[]; said: UserContent[] } {
  const moved: ContentPart[] = [];
  const results = exchange.results.map((result) => {
    const parts = visible(result.parts, entry);
    const images = parts.filter((part) => part.type === "image");
    const holdsImages = images.length > 0 && !plainText && !result.isError;
    if (images.length && !holdsImages)
      moved.push(...textParts(`[Images from the tool ${result.call.name}]`), ...images);
    return toToolResult({ ...result, parts }, holdsImages);
  });
  const said = [...moved, ...visible(exchange.said, entry)];
  return { results, said: (said.length || results.length ? said : textParts(FILLER)).flatMap(toSaid) };
}

function visible(parts: ContentPart[], entry: ModelConfig): ContentPart[] {
  const seesImages = entry.input?.includes("image") ?? true;
  return parts.map((part) =>
    part.type === "text" || (seesImages && part.base64 && IMAGE_TYPES.has(part.mediaType))
      ? part
      : { type: "text", text: "[An image that this model cannot read was left out.]" },
  );
}

/** Always exactly one text: for Gemini 2 the SDK makes a response of each, and Google wants one for each call. */
function toToolResult(result: ToolResult, holdsImages: boolean): LanguageModelV4ToolResultPart {
  const text = textOf(result).toWellFormed() || "(no text)";
  const images = result.parts.filter((part) => part.type === "image");
  return {
    type: "tool-result",
    toolCallId: result.call.id,
    toolName: result.call.name,
    output: holdsImages
      ? { type: "content", value: [...textParts(text), ...images].map(toUserContent) }
      : { type: result.isError ? "error-text" : "text", value: text },
  };
}

/** A PDF that is still in the request goes as it is, under the first line of its text, which names it. */
function toSaid(part: ContentPart): UserContent[] {
  if (part.type !== "text" || !part.file?.pdf) return [toUserContent(part)];
  // The real name is in that line. It need not end in .pdf, which a provider may go by.
  const filename = "attachment.pdf";
  return [
    { type: "text", text: part.text.slice(0, part.text.indexOf("\n")) },
    { type: "file", mediaType: "application/pdf", filename, data: { type: "data", data: part.file.pdf.base64 } },
  ];
}

/** Text that was cut in the middle of a character is not valid JSON to some providers, hence `toWellFormed`. */
function toUserContent(part: ContentPart): UserContent {
  return part.type === "text"
    ? { type: "text", text: part.text.toWellFormed() }
    : { type: "file", mediaType: part.mediaType, data: { type: "data", data: part.base64 } };
}

function joinText(content: UserContent[]): UserContent[] {
  if (content.length === 1 || !content.every((part) => part.type === "text")) return content;
  return [{ type: "text", text: content.map((part) => part.text).join("\n\n") }];
}

function toAssistantContent(part: AssistantPart): AssistantContent {
  const providerOptions = part.providerData;
  if (part.type === "text") return { type: "text", text: part.text.toWellFormed(), providerOptions };
  if (part.type === "thinking") return { type: "reasoning", text: part.text, providerOptions };
  return { type: "tool-call", toolCallId: part.id, toolName: part.name, input: toObject(part.input), providerOptions };
}

/** Providers take only an object as a call's arguments. Wrapping anything else lets the model see its mistake. */
function toObject(input: string): object {
  if (!input.trim()) return {};
  try {
    const value: unknown = JSON.parse(input);
    if (value && typeof value === "object" && !Array.isArray(value)) return value;
  } catch {}
  return { invalidArguments: input.toWellFormed() };
}
