import { pack, unpack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import type { Entry, Message } from "../../api/entries.ts";
import { messageEvent } from "../../api/events.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "./session.ts";
import type { SessionState } from "./state.ts";

/** Rows are only ever appended. A reset starts a new `session_id`, and `seq` counts on. */
export const transcriptTables = defineTables("transcript", [
  "CREATE TABLE transcript (seq INTEGER PRIMARY KEY, session_id TEXT NOT NULL, entry TEXT NOT NULL)",
]);

const PAGE_ROWS = 200;

export function append(session: Session, message: Message): Entry {
  const { db, state } = session;
  const seq = state.lastSeq + 1;
  const entry: Entry = { ...message, v: 1, seq, atMs: session.host.now(), runId: session.run?.id };
  db.transact(() => {
    const packed = pack(db, JSON.stringify(entry));
    db.run(transcriptTables, "INSERT INTO transcript VALUES (?, ?, ?)", seq, state.sessionId, packed);
    session.update({ lastSeq: seq });

    session.broadcast(messageEvent(entry));
  });
  return entry;
}

export function readEntry(session: Session, seq: number | undefined): Entry | undefined {
  return seq === undefined ? undefined : readEntries(session, seq, seq)[0];
}

/** The range of a conversation that a reset has ended. */
export function earlierTranscript(
  { db, state }: Session,
  sessionId: string,
): Pick<SessionState, "sessionId" | "firstSeq" | "lastSeq"> | undefined {
  const query = `SELECT session_id AS sessionId, min(seq) AS firstSeq, max(seq) AS lastSeq FROM transcript
    WHERE seq < ? AND session_id = ? GROUP BY session_id`;
  return db.first(transcriptTables, query, state.firstSeq, sessionId);
}

export function readEntries(session: Session, fromSeq: number, toSeq: number): Entry[] {
  return [...scan(session, fromSeq, toSeq, "ASC")];
}

/** The first entries of a range, as many as fit one RPC with room to spare. */
export function readPage(session: Session, fromSeq: number, toSeq: number): Entry[] {
  const page: Entry[] = [];
  let chars = 0;
  for (const packed of rows(session, fromSeq, toSeq, "ASC")) {
    const json = unpack(session.db, packed.entry);
    chars += json.length;
    if (chars > limits.pageOfRowsChars && page.length > 0) break;
    page.push(JSON.parse(json));
  }
  return page;
}

/** The current transcript from its end backwards. Stop when you have enough. */
export function newestFirst(session: Session): Generator<Entry> {
  const { firstSeq, lastSeq } = session.state;
  return scan(session, firstSeq, lastSeq, "DESC");
}

function* scan(session: Session, fromSeq: number, toSeq: number, order: "ASC" | "DESC"): Generator<Entry> {
  for (let [low, high] = [fromSeq, toSeq]; ; ) {
    const page = rows(session, low, high, order);
    for (const row of page) yield JSON.parse(unpack(session.db, row.entry));
    const last = page[PAGE_ROWS - 1];
    if (!last) return;
    if (order === "ASC") low = last.seq + 1;
    else high = last.seq - 1;
  }
}

function rows(session: Session, low: number, high: number, order: "ASC" | "DESC"): { seq: number; entry: string }[] {
  const query = `SELECT seq, entry FROM transcript WHERE seq BETWEEN ? AND ? ORDER BY seq ${order} LIMIT ${PAGE_ROWS}`;
  return session.db.all(transcriptTables, query, low, high);
}
