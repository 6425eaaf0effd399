import type { Attachment } from "../../api/attachments.ts";
import type { FileInput } from "../../api/completions.ts";
import { type ContentPart, type ImagePart, textOf, textParts, type UserMessage } from "../../api/entries.ts";
import type { ThinkingLevel } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import type { CompletionRequest } from "../../objects/session/requests/completion.ts";
import type { InputMessage } from "../../objects/session/requests/input.ts";
import type { ClientCall } from "../../objects/session/tools/client-tools.ts";
import { Refusal } from "../../refusal.ts";

/** A part of a message, or a file that the session is to read. */
export type Piece = ContentPart | { type: "file"; file: Attachment };

export type Input = Pick<CompletionRequest, "history" | "before" | "item">;

export function invalid(message: string): Refusal {
  return new Refusal(400, "invalid_request", message);
}

export function imageIn(dataUrl: string): ImagePart {
  const [prefix, mediaType] = /^data:(image\/(?:png|jpeg|gif|webp));base64,/.exec(dataUrl) ?? [];
  const base64 = dataUrl.slice(prefix?.length);
  if (!mediaType || !base64 || /[^A-Za-z0-9+/=]/.test(base64)) {
    throw invalid("An image_url must be a base64 data: URL of a PNG, JPEG, GIF or WebP image.");
  }
  return { type: "image", mediaType, base64 };
}

export function fileIn({ file_id: fileId, file_data: data, filename }: FileInput): Piece {
  if (fileId) return { type: "file", file: { fileId } };
  if (typeof data !== "string") throw invalid("A file needs its file_id or its file_data.");
  const content = data.replace(/^data:[^,]{0,200};base64,/, "");
  return { type: "file", file: { name: filename ?? "file", content, encoding: "base64" } };
}

function contentOf(pieces: Piece[]): { parts: ContentPart[]; files?: Attachment[] } {
  const files = pieces.flatMap((piece) => (piece.type === "file" ? piece.file : []));
  return { parts: pieces.filter((piece) => piece.type !== "file"), ...(files.length > 0 && { files }) };
}

/** Gathers the messages of a request, in either of OpenAI's protocols. */
export class Conversation {
  readonly #instructions: string[] = [];
  readonly #messages: InputMessage[] = [];
  readonly #toolNames = new Map<string, string>();

  /** Whether it holds what only a key may send: instructions, or the calls and results of tools. */
  get isPrivileged(): boolean {
    return this.#instructions.length + this.#toolNames.size > 0 || this.#messages.some(({ role }) => role === "tool");
  }

  add(role: "system" | "developer" | "user" | "assistant", pieces: Piece[]): void {
    const content = contentOf(pieces);
    if (content.files && role !== "user") throw invalid(`A message with the role "${role}" cannot have a file.`);
    if (role === "user") this.#messages.push({ role, ...content, source: { kind: "user" } });
    else if (role === "assistant") this.#addReply(textOf(content));
    else this.#instructions.push(textOf(content));
  }

  /** A call belongs to the reply before it. */
  addCall({ id, name, arguments: input }: ClientCall): void {
    const last = this.#messages.at(-1);
    const part = { type: "toolCall" as const, id, name, input };
    if (last?.role === "assistant") last.parts.push(part);
    else this.#messages.push({ role: "assistant", parts: [part] });
    this.#toolNames.set(id, name);
  }

  addResult(callId: string, pieces: Piece[]): void {
    const name = this.#toolNames.get(callId) ?? "";
    this.#messages.push({ role: "tool", callId, name, isError: false, ...contentOf(pieces) });
  }

  /** What is new is the last message, or with tools' results all that follows the last reply. The rest is history. */
  split(effort: ThinkingLevel | "none" | null | undefined): Input {
    const instructions = this.#instructions.join("\n\n") || undefined;
    if ((instructions?.length ?? 0) > limits.instructionChars)
      throw invalid(`The system messages have over ${limits.instructionChars} characters.`);
    if (this.#messages.flatMap(({ files = [] }) => files).length > limits.attachments)
      throw invalid(`A request can have ${limits.attachments} files.`);
    const history = [...this.#messages];
    const message = takeLastMessage(history);
    const tailStart = history.findLastIndex(({ role }) => role === "assistant") + 1;
    const before = history.slice(tailStart).some(({ role }) => role === "tool") ? history.splice(tailStart) : undefined;
    const thinking = effort === "none" ? "off" : (effort ?? undefined);
    return { history, before, item: { message, instructions, thinking } };
  }

  /** Text that follows a call is part of the same reply, since the call's result has yet to come. */
  #addReply(text: string): void {
    const last = this.#messages.at(-1);
    if (last?.role === "assistant" && last.parts.some(({ type }) => type === "toolCall"))
      last.parts.push(...textParts(text));
    else this.#messages.push({ role: "assistant", parts: textParts(text) });
  }
}

function takeLastMessage(messages: InputMessage[]): UserMessage & InputMessage {
  const last = messages.at(-1);
  if (last?.role === "tool") return { role: "user", parts: [], source: { kind: "user" } };
  if (last?.role !== "user") throw invalid("The last message must be the user's, or the result of a tool.");
  if (!last.files && !last.parts.some((it) => it.type === "image" || it.text.trim()))
    throw invalid("The last message is empty.");
  messages.pop();
  return last;
}
