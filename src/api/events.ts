import { type Entry, withoutPdfs } from "./entries.ts";
import type { SessionEvent } from "./event-schemas.ts";

export type { SessionEvent };

export function withoutImages(entry: Entry): Entry {
  const parts = withoutPdfs(entry).parts.map((part) => (part.type === "image" ? { ...part, base64: "" } : part));
  return { ...entry, parts } as Entry;
}

export function messageEvent(entry: Entry): SessionEvent {
  return { type: "message", seq: entry.seq, entry: withoutImages(entry) };
}
