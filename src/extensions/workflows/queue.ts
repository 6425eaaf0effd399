import { pack, unpack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import type { CallRef } from "./journal.ts";
import { flowOf, type QueueName, updateFlow } from "./state.ts";

// Calls that were made together share a row, which is never changed. So one that waits its turn costs no object and no
// memory, and only a small part of a row.

const tables = defineTables("workflow.calls", [
  "CREATE TABLE calls (last_call INTEGER PRIMARY KEY, queue TEXT NOT NULL, calls TEXT NOT NULL)",
]);

/** A row is parsed whole for each call that is read, so a fuller one would cost more time than it saves in rows. */
const CALLS_PER_ROW = 50;

export interface QueuedCall extends CallRef {
  /** As the script or the item gave them. They are checked when the call is taken. */
  args: Record<string, unknown>;
  phase?: string;
  tool?: string;
}

function move(session: Session, queue: QueueName, added: number, taken?: number): void {
  const { queues } = flowOf(session);
  const next = { taken: taken ?? queues[queue].taken, waiting: queues[queue].waiting + added };
  updateFlow(session, { queues: { ...queues, [queue]: next } });
}

/** Adds calls to a queue, within one transaction. `flush` must follow the last. */
export class QueueWriter {
  readonly #session: Session;
  readonly #queue: QueueName;
  #calls: string[] = [];
  #chars = 0;
  #last = 0;

  constructor(session: Session, queue: QueueName) {
    this.#session = session;
    this.#queue = queue;
  }

  add(call: QueuedCall): void {
    const json = JSON.stringify(call);
    if (this.#calls.length >= CALLS_PER_ROW || this.#chars + json.length + 2 > limits.columnChars) this.flush();
    this.#calls.push(json);
    this.#chars += json.length + 1;
    this.#last = call.n;
  }

  flush(): void {
    if (this.#calls.length === 0) return;
    const { db } = this.#session;
    db.run(tables, "INSERT INTO calls VALUES (?, ?, ?)", this.#last, this.#queue, pack(db, `[${this.#calls.join()}]`));
    move(this.#session, this.#queue, this.#calls.length);
    this.#calls = [];
    this.#chars = 0;
  }
}

/** The first call of the queue whose number is at least `n`. There must be one. */
export function readCall({ db }: Session, queue: QueueName, n: number): QueuedCall {
  const query = "SELECT calls FROM calls WHERE last_call >= ? AND queue = ? ORDER BY last_call LIMIT 1";
  const row = db.first<{ calls: string }>(tables, query, n, queue) as { calls: string };
  return (JSON.parse(unpack(db, row.calls)) as QueuedCall[]).find((call) => call.n >= n) as QueuedCall;
}

export function takeCall(session: Session, queue: QueueName): QueuedCall | undefined {
  const { taken, waiting } = flowOf(session).queues[queue];
  if (waiting === 0) return undefined;
  const call = readCall(session, queue, taken + 1);
  move(session, queue, -1, call.n);
  return call;
}
