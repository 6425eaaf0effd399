import {
  type AssistantMessage,
  type ContentPart,
  type ToolCallPart,
  textParts,
  toolCallsOf,
} from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { toolCalled } from "./hooks.ts";
import { bounded } from "./outputs.ts";
import type { Session } from "./session.ts";
import type { CallState, Run } from "./state.ts";
import type { ToolResult } from "./tools/tool.ts";
import { append, readEntry } from "./transcript.ts";

export interface OpenCall {
  /** Ours, unlike the provider's in `part`: unique in the session. */
  id: string;
  index: number;
  part: ToolCallPart;
}

/** The tool calls of the step under way. */
export function openCalls(session: Session): OpenCall[] {
  const open = session.run?.open;
  if (!open) return [];
  const parts = toolCallsOf(readEntry(session, open.seq) as AssistantMessage);
  return parts.map((part, index) => ({ id: `${open.seq}.${index}`, index, part }));
}

export function stateOf(session: Session, call: OpenCall): CallState {
  return session.run?.open?.calls[call.index] ?? "done";
}

export function setCallState(session: Session, call: OpenCall, state: CallState): void {
  const open = session.run?.open as NonNullable<Run["open"]>;
  session.updateRun({ open: { ...open, calls: open.calls.with(call.index, state) } });
}

/** The limit is for a whole result, in however many parts it comes. */
function asOneText(parts: ContentPart[]): ContentPart[] {
  const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  return text.length > limits.resultChars
    ? [...textParts(text), ...parts.filter(({ type }) => type !== "text")]
    : parts;
}

/** Compaction keeps the latest step whole, so its images must fit a prompt by themselves. */
function withImagesThatFit(session: Session, parts: ContentPart[]): ContentPart[] {
  return parts.flatMap((part) => {
    if (part.type !== "image") return part;
    const open = session.run?.open as NonNullable<Run["open"]>;
    const imageChars = (open.imageChars ?? 0) + part.base64.length;
    if (imageChars > limits.contextChars)
      return textParts("[An image is left out: this step has too many. Ask for it again in a later step.]");
    session.updateRun({ open: { ...open, imageChars } });
    return part;
  });
}

export function storeResult(session: Session, call: OpenCall, result: ToolResult, startedAtMs?: number): void {
  const { isError } = result;
  const { name, id } = call.part;
  const fitted = asOneText(withImagesThatFit(session, result.parts)).map((part) => {
    if (part.type !== "text") return part;
    // `read_more` gives a page and its mark, which together are over the limit.
    const text = hideSecrets(part.text, session.tenant);
    return { ...part, text: name === "read_more" ? text : bounded(session, text) };
  });
  const stored = { role: "tool" as const, callId: id, name, parts: fitted, isError, startedAtMs };
  const { seq, atMs } = append(session, stored);
  session.emit(toolCalled, { input: call.part.input, result: stored });
  setCallState(session, call, "done");
  const counts = session.run?.toolCounts ?? {};
  const toolCounts = isError ? counts : { ...counts, [name]: (counts[name] ?? 0) + 1 };
  session.updateRun({ lastToolSeq: seq, lastProgressAtMs: atMs, toolCounts });
  session.runtime?.toolEnded?.(session, call, result);
}

/** Every tool call needs its result, or no provider takes the transcript again. */
export function abandonOpenCalls(session: Session): void {
  for (const call of openCalls(session)) {
    const state = stateOf(session, call);
    if (state === "done") continue;
    const text =
      state === "pending" ? "The run ended before this call was made." : "The run ended before this call finished.";
    storeResult(session, call, { parts: textParts(text), isError: true });
  }
}
