import type { RunEnding } from "./records.ts";

/** The stored shape of a transcript. It is a released format: add optional fields, and never change the meaning of one. */

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** What a provider needs back verbatim, such as a thinking signature, keyed by provider. */
export type ProviderData = Record<string, Record<string, Json>>;

/** Says that a text stands for an attached file. */
export interface FileMark {
  id: string;
  name: string;
  /** A model that takes PDFs is sent this in place of the text. */
  pdf?: { base64: string; pages: number };
}

/** On the high side: providers count a page's text, and its picture too. */
export const PDF_PAGE_TOKENS = 3000;

export interface TextPart {
  type: "text";
  text: string;
  file?: FileMark;
  providerData?: ProviderData;
}

export interface ImagePart {
  type: "image";
  mediaType: string;
  base64: string;
}

export interface ThinkingPart {
  type: "thinking";
  text: string;
  providerData?: ProviderData;
}

export interface ToolCallPart {
  type: "toolCall";
  /** The provider's id. It is unique within one reply, and some servers repeat it in the next. */
  id: string;
  name: string;
  /** The arguments as the model wrote them, which may not be JSON. */
  input: string;
  providerData?: ProviderData;
}

export type ContentPart = TextPart | ImagePart;
export type AssistantPart = TextPart | ThinkingPart | ToolCallPart;

export interface Usage {
  /** All input tokens, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Absent where the model has no price. */
  usd?: number;
}

/** Who wrote a message in the user's role. Only `user` and `steer` are a person's or a requester's own words. */
export type Source =
  | { kind: "user"; senderId?: string; senderName?: string }
  | { kind: "task" }
  | { kind: "steer" }
  | { kind: "announce"; runId: string; sessionKey: string }
  | { kind: "session"; sessionKey: string }
  | { kind: "summary" }
  | { kind: "runtime" };

export interface UserMessage {
  role: "user";
  parts: ContentPart[];
  source: Source;
  /** On the first message of a run, if the run before it did not succeed. */
  previousRun?: RunEnding;
}

export interface AssistantMessage {
  role: "assistant";
  parts: AssistantPart[];
  /** `provider/model`. Absent on history that a client supplied. */
  model?: string;
  usage?: Usage;
  startedAtMs?: number;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  parts: ContentPart[];
  isError: boolean;
  startedAtMs?: number;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export type Entry = Message & { v: 1; seq: number; atMs: number; runId?: string };

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    ...((a.usd ?? b.usd) !== undefined && { usd: (a.usd ?? 0) + (b.usd ?? 0) }),
  };
}

export function textParts(text: string): TextPart[] {
  return [{ type: "text", text }];
}

export function textOf(message: { parts: readonly (ContentPart | AssistantPart)[] }): string {
  return message.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

export function filesOf(message: { parts: readonly (ContentPart | AssistantPart)[] }): FileMark[] {
  return message.parts.flatMap((part) => (part.type === "text" && part.file) || []);
}

/** The message with only the text of its PDFs. */
export function withoutPdfs<M extends Message>(message: M): M {
  if (!filesOf(message).some((file) => file.pdf)) return message;
  const parts = message.parts.map((part) =>
    part.type === "text" && part.file ? { ...part, file: { id: part.file.id, name: part.file.name } } : part,
  );
  return { ...message, parts };
}

export function toolCallsOf(message: AssistantMessage): ToolCallPart[] {
  return message.parts.filter((part) => part.type === "toolCall");
}
