import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { readCursor } from "../../actor/paging.ts";
import { type Entry, textOf, textParts } from "../../api/entries.ts";
import { withoutImages } from "../../api/events.ts";
import type { Page, Paging } from "../../api/pages.ts";
import type { Conversation, EntryRange, QueuedMessage } from "../../api/sessions.ts";
import { cutWithMark } from "../../text/cut.ts";
import { peekItem, waitingItems } from "./inbox.ts";
import { excerpt } from "./outputs.ts";
import { assertExists } from "./reads.ts";
import type { Session } from "./session.ts";
import { conversationEnds, readPage, storedLines } from "./transcript.ts";

// What a person who looks at a session reads, beside its stream.

export const listConversations = defineCall<Paging, Page<Conversation>>("session.conversations");
export const listEntries = defineCall<EntryRange, Page<Entry>>("session.entries");
export const listQueued = defineCall<void, QueuedMessage[]>("session.queued");

const EXCERPT_CHARS = 200;
const QUEUED_CHARS = 4000;

function briefly(entry: Entry): Entry {
  return { ...entry, parts: entry.role === "user" ? textParts(excerpt(textOf(entry), EXCERPT_CHARS)) : [] };
}

function conversationIn(session: Session, afterSeq: number, lastSeq: number): Conversation[] {
  const [line] = storedLines(session, afterSeq + 1, lastSeq);
  if (!line) return [];
  const first: Entry = JSON.parse(line.json);
  const title = excerpt(textOf(first), EXCERPT_CHARS);
  return [{ sessionId: line.sessionId, firstSeq: first.seq, lastSeq, title, createdAt: first.atMs }];
}

export const review: Handlers<Session> = [
  listConversations.handle((session: Session, { after, limit }) => {
    assertExists(session);
    const beforeSeq = after === undefined ? Infinity : Number(readCursor(after, 1)[0]);
    const ends = conversationEnds(session).filter((seq) => seq < beforeSeq);
    const data = ends.slice(0, limit).flatMap((lastSeq, at) => conversationIn(session, ends[at + 1] ?? 0, lastSeq));
    return { data, next: ends.length > limit ? String(ends[limit - 1]) : null };
  }),

  listEntries.handle((session: Session, { after, to = Infinity, limit, brief }) => {
    assertExists(session);
    const lastSeq = Math.min(to, session.state.lastSeq);
    const entries = readPage(session, after + 1, lastSeq).slice(0, limit);
    const seq = entries.at(-1)?.seq ?? lastSeq;
    return { data: entries.map(brief ? briefly : withoutImages), next: seq < lastSeq ? String(seq) : null };
  }),

  listQueued.handle((session: Session) => {
    assertExists(session);
    return waitingItems(session).flatMap((waiting) => {
      if (waiting.kind === "result" || waiting.kind === "note") return [];
      const { message, runId } = peekItem(session, waiting);
      return { kind: waiting.kind, runId, text: cutWithMark(textOf(message), QUEUED_CHARS) };
    });
  }),
];
