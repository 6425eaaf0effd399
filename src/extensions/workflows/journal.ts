import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineMemory } from "../../actor/memory.ts";
import type { Usage } from "../../api/entries.ts";
import type { Outcome } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Item } from "./protocol.ts";
import { flowOf, updateFlow } from "./state.ts";

// The journal has one entry for each call that has settled, in the order in which the script is told of them. A script
// can learn nothing else, not even the time, so running it again against the journal brings it to where it was.

/** Entries wait in a cell until they fill a row, so that most of them cost no write of their own. */
const tailCell = defineCell<Entry[]>("workflow.journal");
const ROW_CHARS = 12_000;
/** About what an entry takes besides its result. */
const ENTRY_CHARS = 80;
const ROWS_PER_PAGE = 10;

const tables = defineTables("workflow.journal", [
  `CREATE TABLE journal (last_seq INTEGER PRIMARY KEY, lowest_call INTEGER NOT NULL, highest_call INTEGER NOT NULL,
    entries TEXT NOT NULL)`,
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
  /** Absent for a result that a rerun must not use. */
  hash?: string;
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

/** `packed` is the result's JSON, as `pack` gives it. */
export function recordPacked(
  session: Session,
  call: number,
  hash: string | undefined,
  packed: string,
  atMs = session.host.now(),
): void {
  const { db } = session;
  const seq = flowOf(session).recorded + 1;
  const tail = [...(db.get(tailCell) ?? []), { seq, call, hash, atMs, result: packed }];
  const isFull = tail.reduce((chars, { result }) => chars + ENTRY_CHARS + result.length, 0) >= ROW_CHARS;
  if (isFull) {
    const calls = tail.map((entry) => entry.call);
    db.run(
      tables,
      "INSERT INTO journal VALUES (?, ?, ?, ?)",
      seq,
      Math.min(...calls),
      Math.max(...calls),
      JSON.stringify(tail),
    );
  }
  db.set(tailCell, isFull ? undefined : tail);
  updateFlow(session, { recorded: seq });
}

/** Puts an error in place of the results of these agents. The entries stay, since a replay counts them. */
export function eraseResults({ db }: Session, runIds: string[]): void {
  const erase = (entry: Entry): Entry => {
    const { runId, usage, id }: Result = JSON.parse(unpack(db, entry.result));
    if (runId === undefined || !runIds.includes(runId)) return entry;
    discard(db, entry.result);
    const error = { name: "SwarmAgentError", message: "Its session was erased.", runId, status: "killed" };
    const result: Result = { outcome: "killed", runId, usage, id, error };
    return { ...entry, hash: undefined, result: JSON.stringify(result) };
  };
  const tail = db.get(tailCell);
  if (tail) db.set(tailCell, tail.map(erase));
  const after = (seq: number): { last_seq: number; entries: string } | undefined =>
    db.first(tables, "SELECT last_seq, entries FROM journal WHERE last_seq > ? ORDER BY last_seq LIMIT 1", seq);
  for (let row = after(0); row; row = after(row.last_seq)) {
    const entries = JSON.stringify((JSON.parse(row.entries) as Entry[]).map(erase));
    if (entries !== row.entries)
      db.run(tables, "UPDATE journal SET entries = ? WHERE last_seq = ?", entries, row.last_seq);
  }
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

function entriesWhere({ db }: Session, where: string, ...params: number[]): Entry[] {
  const rows = db.all<{ entries: string }>(tables, `SELECT entries FROM journal WHERE ${where}`, ...params);
  return rows.flatMap(({ entries }): Entry[] => JSON.parse(entries));
}

/** A page of the entries that follow `afterSeq`, up to `lastSeq`. */
export function readJournal(session: Session, afterSeq: number, lastSeq: number): Entry[] {
  const tail = session.db.get(tailCell) ?? [];
  const isInTail = afterSeq + 1 >= (tail[0]?.seq ?? Infinity);
  const rows = lastSeq - afterSeq === 1 ? 1 : ROWS_PER_PAGE;
  const entries = isInTail ? tail : entriesWhere(session, "last_seq > ? ORDER BY last_seq LIMIT ?", afterSeq, rows);
  return fillPage(
    session,
    entries.filter(({ seq }) => seq > afterSeq && seq <= lastSeq),
  );
}

interface RowBounds {
  last_seq: number;
  lowest_call: number;
  highest_call: number;
}

/** Calls end in any order, so no index finds their rows, and one would cost a write for each. A row's calls never change. */
const knownBounds = defineMemory((): RowBounds[] => []);

function boundsOfRows(session: Session): RowBounds[] {
  const bounds = knownBounds(session);
  const query = "SELECT last_seq, lowest_call, highest_call FROM journal WHERE last_seq > ? ORDER BY last_seq";
  for (const row of session.db.all<RowBounds>(tables, query, bounds.at(-1)?.last_seq ?? 0)) bounds.push(row);
  return bounds;
}

/** The entries of the calls from `first` to `last`, in the order of the calls, with their results still packed. */
export function entriesOfCalls(session: Session, first: number, last: number): Entry[] {
  return boundsOfRows(session)
    .filter((row) => row.highest_call >= first && row.lowest_call <= last)
    .flatMap((row) => entriesWhere(session, "last_seq = ?", row.last_seq))
    .concat(session.db.get(tailCell) ?? [])
    .filter(({ call }) => call >= first && call <= last)
    .sort((a, b) => a.call - b.call);
}
