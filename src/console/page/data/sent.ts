import { type Entry, textOf } from "../../../api/entries.ts";
import type { QueuedMessage } from "../../../api/sessions.ts";
import { draftOf, setDraft } from "./drafts.ts";

// A message or steer that a session has accepted is thrown away unread by a stop. Until it has been read, this tab
// keeps its text, to put it back in its box.

export interface Sent {
  id: string;
  /** As it stood in the box. */
  typed: string;
  /** A message has a run. A steer is known only by its text. */
  runId?: string;
  steer?: string;
  afterSeq: number;
}

/** The queue lists only the start of a long text. */
const COMPARED_CHARS = 1000;

export const sentFrom = (box: string): Sent[] => JSON.parse(draftOf(`sent/${box}`) ?? "[]");

export function keepSent(box: string, sent: Sent[]): void {
  setDraft(`sent/${box}`, sent.length > 0 ? JSON.stringify(sent) : undefined);
}

function isSame({ runId, steer }: Sent, other: QueuedMessage): boolean {
  if (runId) return runId === other.runId;
  return other.kind === "steer" && other.text.trim().slice(0, COMPARED_CHARS) === steer?.slice(0, COMPARED_CHARS);
}

function wasRead(sent: Sent, entries: Entry[]): boolean {
  return entries.some((entry) => {
    if (entry.role !== "user" || (!sent.runId && entry.seq <= sent.afterSeq)) return false;
    const kind = entry.source.kind === "steer" ? "steer" : "message";
    return isSame(sent, { kind, runId: entry.runId, text: textOf(entry) });
  });
}

/** Judges what was sent before the queue and then the entries were read. Tells whether any went back to the box. */
export function settleSent(box: string, sent: Sent[], queue: QueuedMessage[], entries: Entry[]): boolean {
  const gone = sent.filter((it) => !queue.some((queued) => isSame(it, queued)));
  if (gone.length === 0) return false;
  keepSent(
    box,
    sentFrom(box).filter(({ id }) => !gone.some((it) => it.id === id)),
  );
  const dropped = gone.filter((it) => !wasRead(it, entries)).map(({ typed }) => typed);
  if (dropped.length > 0) setDraft(box, [...dropped, draftOf(box)].filter(Boolean).join("\n\n"));
  return dropped.length > 0;
}
