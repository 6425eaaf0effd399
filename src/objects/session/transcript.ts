import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import type { Entry, Message } from "../../api/entries.ts";
import { messageEvent } from "../../api/events.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "./session.ts";
import type { SessionState } from "./state.ts";

/**
 * Rows are only ever appended, but for an erasure. Each holds one or more entries of one conversation, a line of JSON each, under the
 * `seq` of the last. A reset starts a new `session_id`, and `seq` counts on.
 */
export const transcriptTables = defineTables("transcript", [
  "CREATE TABLE transcript (seq INTEGER PRIMARY KEY, session_id TEXT NOT NULL, entry TEXT NOT NULL)",
]);

interface Row {
  seq: number;
  session_id: string;
  entry: string;
}

/** An entry as it is stored. */
interface Line {
  seq: number;
  sessionId: string;
  json: string;
}

/** The next row, while it fills. A short session never needs the table. */
const tailCell = defineCell<Row>("transcript.tail");
const TAIL_CHARS = 12_000;
const PAGE_ROWS = 20;
const PAGE_ENTRIES = 200;

export function append(session: Session, message: Message): Entry {
  const { db, state } = session;
  const seq = state.lastSeq + 1;
  const entry: Entry = { ...message, v: 1, seq, atMs: session.host.now(), runId: session.run?.id };
  const json = JSON.stringify(entry);
  db.transact(() => {
    const tail = db.get(tailCell);
    const joins = tail?.session_id === state.sessionId && tail.entry.length + json.length <= TAIL_CHARS;
    if (tail && !joins) insertRow(session, tail);
    const row = { seq, session_id: state.sessionId, entry: joins ? `${tail.entry}\n${json}` : json };
    if (json.length > TAIL_CHARS) insertRow(session, row);
    db.set(tailCell, json.length > TAIL_CHARS ? undefined : row);
    session.update({ lastSeq: seq });
    session.broadcast(messageEvent(entry));
  });
  return entry;
}

function insertRow({ db }: Session, { seq, session_id, entry }: Row): void {
  db.run(transcriptTables, "INSERT INTO transcript VALUES (?, ?, ?)", seq, session_id, pack(db, entry));
}

/** Gives `change` every stored entry, in order, and stores what it gives back. */
export function rewriteEntries(session: Session, change: (entry: Entry) => Entry): void {
  const { db } = session;
  const tail = db.get(tailCell);
  for (const row of rowsFrom(session, 1, session.state.lastSeq)) {
    const before = linesIn(session, row).map(({ json }): Entry => JSON.parse(json));
    const after = before.map(change);
    if (after.every((entry, index) => entry === before[index])) continue;
    const changed = { ...row, entry: after.map((entry) => JSON.stringify(entry)).join("\n") };
    if (row.seq === tail?.seq) {
      db.set(tailCell, changed);
    } else {
      discard(db, row.entry);
      db.run(transcriptTables, "DELETE FROM transcript WHERE seq = ?", row.seq);
      insertRow(session, changed);
    }
  }
}

export function readEntry(session: Session, seq: number | undefined): Entry | undefined {
  return seq === undefined ? undefined : readEntries(session, seq, seq)[0];
}

/** The range of a conversation that a reset has ended. */
export function earlierTranscript(
  session: Session,
  sessionId: string,
): Pick<SessionState, "sessionId" | "firstSeq" | "lastSeq"> | undefined {
  if (sessionId === session.state.sessionId) return undefined;
  const query = `SELECT * FROM transcript WHERE seq IN (SELECT min(seq) FROM transcript WHERE session_id = ?1
    UNION SELECT max(seq) FROM transcript WHERE session_id = ?1) ORDER BY seq`;
  const tail = session.db.get(tailCell);
  const ends = [
    ...session.db.all<Row>(transcriptTables, query, sessionId),
    ...(tail?.session_id === sessionId ? [tail] : []),
  ];
  const seqs = ends.flatMap((row) => linesIn(session, row).map(({ seq }) => seq));
  return seqs.length > 0 ? { sessionId, firstSeq: Math.min(...seqs), lastSeq: Math.max(...seqs) } : undefined;
}

/** The last `seq` of each conversation, the newest first. */
export function conversationEnds({ db }: Session): number[] {
  const tail = db.get(tailCell);
  const query = "SELECT max(seq) AS seq FROM transcript WHERE session_id != ? GROUP BY session_id ORDER BY 1 DESC";
  return [...(tail ? [tail] : []), ...db.all<Row>(transcriptTables, query, tail?.session_id ?? "")].map(
    ({ seq }) => seq,
  );
}

export function readEntries(session: Session, fromSeq: number, toSeq: number): Entry[] {
  return Array.from(storedLines(session, fromSeq, toSeq), ({ json }) => JSON.parse(json));
}

/** The first entries of a range, as many as fit one RPC with room to spare. */
export function readPage(session: Session, fromSeq: number, toSeq: number): Entry[] {
  const page: Entry[] = [];
  let chars = 0;
  for (const { json } of storedLines(session, fromSeq, toSeq)) {
    chars += json.length;
    if (page.length === PAGE_ENTRIES || (chars > limits.pageOfRowsChars && page.length > 0)) break;
    page.push(JSON.parse(json));
  }
  return page;
}

/** The current transcript from its end backwards. Stop when you have enough. */
export function* newestFirst(session: Session): Generator<Entry> {
  const { db, state } = session;
  const query = `SELECT * FROM transcript WHERE seq >= ? AND seq < ? ORDER BY seq DESC LIMIT ${PAGE_ROWS}`;
  const before = (seq: number): Row[] => db.all(transcriptTables, query, state.firstSeq, seq);
  const tail = db.get(tailCell);
  let page = tail && tail.seq >= state.firstSeq ? [tail] : before(state.lastSeq + 1);
  for (; page.length > 0; page = before((page.at(-1) as Row).seq)) {
    for (const row of page) for (const { json } of linesIn(session, row).reverse()) yield JSON.parse(json);
  }
}

/** The entries of a range, in order, read as they are needed. */
export function* storedLines(session: Session, fromSeq: number, toSeq: number): Generator<Line> {
  for (const row of rowsFrom(session, fromSeq, toSeq)) {
    yield* linesIn(session, row).filter(({ seq }) => seq >= fromSeq && seq <= toSeq);
    if (row.seq >= toSeq) return;
  }
}

function* rowsFrom({ db }: Session, fromSeq: number, toSeq: number): Generator<Row> {
  const query = "SELECT * FROM transcript WHERE seq >= ? ORDER BY seq LIMIT ?";
  for (let seq = fromSeq; seq <= toSeq; ) {
    const page = db.all<Row>(transcriptTables, query, seq, Math.min(PAGE_ROWS, toSeq - seq + 1));
    if (page.length === 0) break;
    yield* page;
    seq = (page.at(-1) as Row).seq + 1;
  }
  const tail = db.get(tailCell);
  if (tail) yield tail;
}

function linesIn({ db }: Session, row: Row): Line[] {
  return unpack(db, row.entry)
    .split("\n")
    .map((json, index, { length }) => ({ seq: row.seq - length + 1 + index, sessionId: row.session_id, json }));
}
