import type { LanguageModelV4StreamPart, LanguageModelV4ToolCall } from "@ai-sdk/provider";
import { ModelError } from "../failure.ts";
import { StreamedArguments } from "./chat-arguments.ts";
import { type CallPiece, parseJson } from "./chat-chunks.ts";

interface PendingCall {
  id: string;
  index: number | undefined;
  name: string;
  input: StreamedArguments;
  signature?: string | null;
  /** The call whose arguments these may be once more, or in place of a `{}`. */
  mayRepeat?: PendingCall;
}

/** Joins the pieces of a reply's tool calls. Servers leave out, repeat and change ids and indexes, so neither decides alone. */
export class ToolCalls {
  readonly #calls: PendingCall[] = [];
  readonly #byIndex = new Map<number, PendingCall>();
  readonly #byId = new Map<string, PendingCall>();

  /** Gives events only for what the piece adds. */
  *add(piece: CallPiece): Iterable<LanguageModelV4StreamPart> {
    const [index, id, name] = [piece.index ?? undefined, piece.id ?? "", piece.function?.name?.trim() ?? ""];
    const given = piece.function?.arguments ?? "";
    const text = typeof given === "string" ? given : JSON.stringify(given);

    let call = this.#continued(index, id, name);
    if (!call || (call.input.isClosed && text.trimStart().startsWith("{"))) {
      const before = call;
      call = { id: id || (before?.id ?? ""), index, name: before?.name ?? "", input: new StreamedArguments() };
      // Where calls have no ids, a second call of the same tool differs from a repeat only by being named.
      if (before && (before.id ? call.id === before.id : !name)) call.mayRepeat = before;
      this.#calls.push(call);
      yield { type: "tool-input-start", id, toolName: name };
    }
    call.id ||= id;
    call.name ||= name;
    call.signature ||= piece.extra_content?.google?.thought_signature;
    if (index !== undefined) this.#byIndex.set(index, call);
    if (id) this.#byId.set(id, call);
    const added = call.input.append(text);
    if (added) yield { type: "tool-input-delta", id: call.id, delta: added };
  }

  /** Whether the last call's arguments stop in the middle. */
  get areUnfinished(): boolean {
    return this.#calls.at(-1)?.input.isOpen ?? false;
  }

  *finish(): Iterable<LanguageModelV4ToolCall> {
    const ids = new Set<string>();
    for (const { id, name, input, signature } of this.#withoutRepeats()) {
      if (!name) throw new ModelError("retryable", "The reply has a tool call without a name.");
      // Nine letters and digits is the one form of id that every server takes back.
      const toolCallId = id && !ids.has(id) ? id : crypto.randomUUID().replace("-", "").slice(0, 9);
      ids.add(toolCallId);
      const providerMetadata = signature ? { compatible: { thoughtSignature: signature } } : undefined;
      yield { type: "tool-call", toolCallId, toolName: name, input: input.text(), providerMetadata };
    }
  }

  #continued(index: number | undefined, id: string, name: string): PendingCall | undefined {
    const last = this.#calls.at(-1);
    const atIndex = index === undefined ? last : this.#byIndex.get(index);
    const withId = this.#byId.get(id);
    if (!atIndex) return name ? undefined : (withId ?? (id || last?.input.isClosed ? undefined : last));
    const call = withId && withId.index === index ? withId : atIndex;
    if (name && call.name && name !== call.name) return undefined;
    // A name under a new id starts a call, unless the call at its index is still under way.
    const isAnother = name && id && call.id && !withId && (call.input.isClosed || index === undefined);
    return isAnother ? undefined : call;
  }

  #withoutRepeats(): Set<PendingCall> {
    const calls = new Set(this.#calls.filter((call) => call.name || call.input.text()));
    for (const call of calls) {
      const before = call.mayRepeat;
      if (!before) continue;
      const [first, second] = [before, call].map((it) => JSON.stringify(parseJson(it.input.text())));
      if (first === second || first === "{}") {
        call.signature ||= before.signature;
        calls.delete(before);
      } else if (second === "{}") calls.delete(call);
    }
    return calls;
  }
}
