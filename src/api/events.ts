import { type Entry, withoutPdfs } from "./entries.ts";
import type { Outcome } from "./records.ts";

/** Only `message` events are stored, and so only they are replayed to a client that resumes. */
export type SessionEvent =
  | { type: "message"; seq: number; entry: Entry }
  /** A model call has started. Text that an earlier, failed call streamed is void. */
  | { type: "step"; runId: string; model: string }
  | { type: "delta"; runId: string; text: string }
  | { type: "run"; runId: string; state: "queued" | "running" | "waiting" | "ended"; outcome?: Outcome; error?: string }
  | { type: "notice"; text: string }
  /** A message or a steer now waits to be read. */
  | { type: "queued" }
  /** A new conversation has begun. */
  | { type: "reset" }
  /** The session has no more work, its children's included. */
  | { type: "idle" };

export function withoutImages(entry: Entry): Entry {
  const parts = withoutPdfs(entry).parts.map((part) => (part.type === "image" ? { ...part, base64: "" } : part));
  return { ...entry, parts } as Entry;
}

export function messageEvent(entry: Entry): SessionEvent {
  return { type: "message", seq: entry.seq, entry: withoutImages(entry) };
}
