import { pack, unpack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import type { Usage } from "../../api/entries.ts";
import type { Outcome } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Item } from "./protocol.ts";
import { flowOf, updateFlow } from "./state.ts";

// The journal has one row for each call that has settled, in the order in which the script is told of them. A script
// can learn nothing else, not even the time, so running it again against the journal brings it to where it was.

/** It has no index, which would double its cost. `hash` is null for a result that a rerun must not use. */
export const journalTables = defineTables("workflow.journal", [
  `CREATE TABLE journal (seq INTEGER PRIMARY KEY, call INTEGER NOT NULL, hash TEXT, at_ms INTEGER NOT NULL,
    result TEXT NOT NULL)`,
]);

/** How a call has settled. */
export interface Result {
  outcome: Outcome;
  /** The call resolves to `value` if there is one, and otherwise to `text`. */
  text?: string;
  value?: unknown;
  /** The fields of the error with which it rejects. */
  error?: { name: string; message: string; runId?: string; status?: string; line?: number };
  runId?: string;
  usage?: Usage;
  id?: Item["id"];
}

/** What the journal needs to know of a call. */
export interface CallRef {
  n: number;
  /** Of what was asked, for a call whose result a rerun may use. */
  hash?: string;
  /** Where the script made it. */
  line?: number;
  id?: Item["id"];
}

export interface Entry {
  seq: number;
  call: number;
  hash: string | null;
  atMs: number;
  /** A `Result`, as JSON. */
  result: string;
}

export function record(session: Session, { n, hash, line, id }: CallRef, result: Result): void {
  const json = JSON.stringify({ ...result, id, error: result.error && { ...result.error, line } });
  recordPacked(session, n, result.outcome === "success" ? hash : undefined, pack(session.db, json));
}

export function recordError(session: Session, call: CallRef, name: string, message: string): void {
  record(session, call, { outcome: "error", error: { name, message } });
}

export function recordPacked(session: Session, call: number, hash: string | undefined, packed: string): void {
  const seq = flowOf(session).recorded + 1;
  const insert = "INSERT INTO journal VALUES (?, ?, ?, ?, ?)";
  session.db.run(journalTables, insert, seq, call, hash ?? null, session.host.now(), packed);
  updateFlow(session, { recorded: seq });
}

/** Unpacks rows until they fill a page. The first always fits. */
export function fillPage<Row extends { result: string }>({ db }: Session, rows: Iterable<Row>): Row[] {
  const page: Row[] = [];
  let chars = 0;
  for (const row of rows) {
    const result = unpack(db, row.result);
    page.push({ ...row, result });
    chars += result.length;
    if (chars > limits.pageOfRowsChars) break;
  }
  return page;
}

const COLUMNS = "seq, call, hash, at_ms AS atMs, result";

export function readEntry(session: Session, seq: number): Entry | undefined {
  return fillPage(
    session,
    session.db.all<Entry>(journalTables, `SELECT ${COLUMNS} FROM journal WHERE seq = ?`, seq),
  )[0];
}

/** A page of the entries that follow `afterSeq`, up to `lastSeq`. */
export function readJournal(session: Session, afterSeq: number, lastSeq: number): Entry[] {
  const query = `SELECT ${COLUMNS} FROM journal WHERE seq > ? AND seq <= ? ORDER BY seq`;
  const through = Math.min(lastSeq, afterSeq + limits.pageRows / 2);
  return fillPage(session, session.db.all<Entry>(journalTables, query, afterSeq, through));
}
