import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import type { AssistantPart, ProviderData, TextPart, ThinkingPart } from "../api/entries.ts";
import { limits } from "../limits/index.ts";
import type { Connection } from "./connection.ts";
import { ModelError, replyTooLong, reportedError } from "./failure.ts";

export type ModelStream = AsyncIterable<LanguageModelV4StreamPart>;
export type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

/** What a part counts for besides its content, so that endless empty parts reach the limit too. */
const PART_CHARS = 100;

// Google's and Anthropic's reasons for an unfinished reply that their SDKs report as `other`, like any unknown reason.
const BROKEN_OFF = new Set([
  "OTHER",
  "MALFORMED_RESPONSE",
  "UNEXPECTED_TOOL_CALL",
  "TOO_MANY_TOOL_CALLS",
  "MISSING_THOUGHT_SIGNATURE",
  "schema_enforcement_failed",
]);
const REFUSED = new Set(["LANGUAGE", "ESCALATION", "PUP_LIMITED_DISABLED"]);

/** Reads a stream to its end. Throws unless the provider said that the reply is whole. */
export async function readReply(
  stream: ModelStream,
  connection: Connection,
  onText?: (delta: string) => void,
): Promise<{ parts: AssistantPart[]; finish: Finish; unsupported: string[] }> {
  const draft = new Draft();
  let finish: Finish | undefined;
  let unsupported: string[] = [];
  for await (const event of stream) {
    connection.signal.throwIfAborted();
    const sizeBefore = draft.size;
    if (event.type === "error") throw reportedError(event.error);
    if (event.type === "stream-start")
      unsupported = event.warnings.flatMap((warning) => (warning.type === "unsupported" ? warning.feature : []));
    if (event.type === "finish") finish = event;
    else draft.add(event);
    // A server can send empty pieces for ever.
    if (draft.size > sizeBefore) connection.heard();
    if (event.type === "text-delta" && event.delta) onText?.(event.delta);
  }
  if (!finish || finish.finishReason.unified === "interrupted") {
    throw new ModelError("retryable", "The stream ended before the reply was complete.");
  }
  const { unified, raw = unified } = finish.finishReason;
  if (unified === "error" || BROKEN_OFF.has(raw))
    throw new ModelError("retryable", `The provider broke off the reply (${raw}).`);
  const parts = draft.parts();
  if (unified === "content-filter" || REFUSED.has(raw)) {
    const said = parts.find((part) => part.type === "text")?.text ?? "";
    throw new ModelError("final", `The model or its content filter refused to answer (${raw}). ${said}`.trim());
  }
  return { parts, finish, unsupported };
}

class Draft {
  readonly #parts: AssistantPart[] = [];
  readonly #text = new Map<string, TextPart | ThinkingPart>();
  readonly #thinking = new Map<string, TextPart | ThinkingPart>();
  /** Arguments that were counted as they streamed, and are not counted again when their call is whole. */
  #streamedChars = 0;
  #chars = 0;

  get size(): number {
    return this.#chars;
  }

  add(event: LanguageModelV4StreamPart): void {
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const part = this.#block(event.type.startsWith("text") ? "text" : "thinking", event.id, event.type);
        if ("delta" in event) part.text += this.#counted(event.delta);
        this.#keep(part, event.providerMetadata);
        break;
      }
      case "tool-input-start":
        this.#count(PART_CHARS + event.id.length + event.toolName.length);
        break;
      case "tool-input-delta":
        this.#streamedChars += event.delta.length;
        this.#count(event.delta.length);
        break;
      case "tool-call": {
        if (event.providerExecuted) break;
        const { toolCallId: id, toolName: name, input } = event;
        const counted = Math.min(this.#streamedChars, input.length);
        this.#streamedChars -= counted;
        this.#count(id.length + name.length + input.length - counted);
        this.#keep(this.#push({ type: "toolCall", id, name, input }), event.providerMetadata);
      }
    }
  }

  /** Thinking may be all signature and no text. */
  parts(): AssistantPart[] {
    return this.#parts.filter((it) => it.type === "toolCall" || it.text || (it.type === "thinking" && it.providerData));
  }

  /** Some SDKs give every block the same id, so a start always opens a new one. */
  #block(type: "text" | "thinking", id: string, eventType: string): TextPart | ThinkingPart {
    const blocks = type === "text" ? this.#text : this.#thinking;
    const known = eventType.endsWith("start") ? undefined : blocks.get(id);
    if (known) return known;
    const part = this.#push({ type, text: "" });
    blocks.set(id, part);
    return part;
  }

  #push<T extends AssistantPart>(part: T): T {
    this.#count(PART_CHARS);
    this.#parts.push(part);
    return part;
  }

  /** A signature can come with any event of its block. */
  #keep(part: AssistantPart, metadata: SharedV4ProviderMetadata | undefined): void {
    if (!metadata) return;
    const before = JSON.stringify(part.providerData ?? {});
    const merged: SharedV4ProviderMetadata = { ...part.providerData };
    for (const [provider, data] of Object.entries(metadata)) merged[provider] = { ...merged[provider], ...data };
    const after = JSON.stringify(merged);
    this.#count(after.length - before.length);
    part.providerData = JSON.parse(after) as ProviderData;
  }

  #counted(text: string): string {
    this.#count(text.length);
    return text;
  }

  #count(chars: number): void {
    this.#chars += chars;
    if (this.#chars > limits.modelReplyChars) throw replyTooLong();
  }
}
