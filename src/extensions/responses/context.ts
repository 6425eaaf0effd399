import { type Entry, type Message, textOf } from "../../api/entries.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import { newestFirst } from "../../objects/session/transcript.ts";
import { keptEntries, loadContext } from "../../objects/session/turn/context.ts";
import { Refusal } from "../../refusal.ts";
import { visibleText } from "../../text/tokens.ts";

// Where a response stands in its conversation is read from the transcript. So a conversation can go on for as long as
// its session is kept, and after an export and an import.

/** A run that starts on a child's result, or on a note of the runtime, goes on with the work before it. */
function goesOn(first: Entry): boolean {
  return first.role === "user" && ["announce", "runtime"].includes(first.source.kind);
}

/** The `seq` of the last entry that belongs to the response with this first run. */
export function lastSeqOf(session: Session, runId: string): number | undefined {
  let lastSeq = session.state.lastSeq;
  let later: Entry | undefined;
  for (const entry of newestFirst(session)) {
    if (later && later.runId !== entry.runId && !goesOn(later)) lastSeq = entry.seq;
    if (entry.runId === runId) return lastSeq;
    later = entry;
  }
  return undefined;
}

/** The last that the response with this first run said. */
export function textOfResponse(session: Session, runId: string): string | undefined {
  const lastSeq = lastSeqOf(session, runId) ?? 0;
  let hasReachedRun = false;
  for (const entry of newestFirst(session)) {
    if (hasReachedRun && entry.runId !== runId) break;
    hasReachedRun = entry.runId === runId;
    const text = entry.role === "assistant" && entry.seq <= lastSeq && visibleText(textOf(entry));
    if (text) return text;
  }
  return undefined;
}

function copyOf(entry: Entry): Message {
  if (entry.role === "assistant") return { ...entry, usage: undefined };
  return entry.role === "user" && entry.source.kind === "summary" ? { ...entry, source: { kind: "runtime" } } : entry;
}

/** What the model saw, up to that entry, as the history for a branch. */
export function contextUpTo(session: Session, lastSeq: number): Message[] {
  const { compacted, firstSeq } = session.state;
  const entries =
    compacted && compacted.summarySeq <= lastSeq
      ? loadContext(session).filter(({ seq }) => seq <= lastSeq)
      : keptEntries(session, { fromSeq: firstSeq, toSeq: lastSeq }).filter(
          (it) => it.role !== "user" || it.source.kind !== "summary",
        );
  if (JSON.stringify(entries).length > limits.contextChars)
    throw new Refusal(413, "too_large", "The conversation is too long to branch. Go on from its latest response.");
  return entries.map(copyOf);
}
