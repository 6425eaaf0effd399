import { limits } from "../limits/index.ts";
import type { Actor } from "./actor.ts";
import { discard, pack, unpack } from "./chunks.ts";
import { defineCell, defineTables } from "./db.ts";

export interface OutboxRow {
  dest: string;
  seq: number;
  type: string;
  body: string;
  timeout_ms: number;
  /** When the alarm sends it again, if it is still here. */
  due_at_ms: number;
  failures: number;
}

/**
 * Most messages are small and gone in a moment. They wait in `held`, which is written with the change that sent them
 * and so costs no row. The table takes those for which there is no room, and `overflow` counts them.
 */
interface State {
  lastSeq: number;
  held: OutboxRow[];
  overflow: number;
}

const stateCell = defineCell<State>("outbox");
const tables = defineTables("outbox", [
  `CREATE TABLE outbox (dest TEXT, seq INTEGER, type TEXT NOT NULL, body TEXT NOT NULL, timeout_ms INTEGER NOT NULL,
    due_at_ms INTEGER NOT NULL, failures INTEGER NOT NULL, PRIMARY KEY (dest, seq)) WITHOUT ROWID`,
]);

const EMPTY: State = { lastSeq: 0, held: [], overflow: 0 };
const HELD_CHARS = 40_000;
/** About what a message's fields take besides its body. */
const ROW_CHARS = 200;

/** The stored messages that have not been acknowledged. `Sender` moves them. */
export class Outbox {
  readonly #actor: Actor;

  constructor(actor: Actor) {
    this.#actor = actor;
  }

  add(dest: string, type: string, value: unknown, timeoutMs: number): void {
    const seq = this.lastSeq + 1;
    const [body, dueAtMs] = [JSON.stringify(value ?? null), this.#actor.host.now() + limits.resendMs];
    this.#store({ dest, seq, type, body, timeout_ms: timeoutMs, due_at_ms: dueAtMs, failures: 0 });
    this.#update({ lastSeq: seq });
  }

  get lastSeq(): number {
    return this.#state.lastSeq;
  }

  /** Runs `clear`, which empties the store, and puts the messages back under their numbers. */
  keepThrough(clear: () => void): void {
    const { lastSeq, held } = this.#state;
    const rows = [...held, ...this.#inOverflow("SELECT * FROM outbox").map((row) => this.#unpacked(row))];
    clear();
    this.#update({ lastSeq });
    for (const row of rows) this.#store(row);
  }

  /** Takes back the messages that match, and gives their destinations. One that is on its way may still arrive. */
  withdraw(matches: (row: OutboxRow) => boolean): string[] {
    const { db } = this.#actor;
    const { held, overflow } = this.#state;
    const fromHeld = held.filter(matches);
    const fromTable = this.#inOverflow("SELECT * FROM outbox").filter((row) => matches(this.#unpacked(row)));
    for (const { dest, seq, body } of fromTable) {
      db.run(tables, "DELETE FROM outbox WHERE dest = ? AND seq = ?", dest, seq);
      discard(db, body);
    }
    this.#update({ held: held.filter((row) => !fromHeld.includes(row)), overflow: overflow - fromTable.length });
    return [...new Set([...fromHeld, ...fromTable].map((row) => row.dest))];
  }

  /** The next messages for `dest`, as many as fit one batch. */
  next(dest: string, afterSeq: number, most: number = limits.batchMessages): OutboxRow[] {
    const query = "SELECT * FROM outbox WHERE dest = ? AND seq > ? ORDER BY seq LIMIT ?";
    const held = this.#state.held.filter((row) => row.dest === dest && row.seq > afterSeq);
    const rows = [...held, ...this.#inOverflow(query, dest, afterSeq, most)].sort((a, b) => a.seq - b.seq);
    const batch: OutboxRow[] = [];
    let chars = 0;
    for (const row of rows.slice(0, most)) {
      const body = unpack(this.#actor.db, row.body);
      chars += body.length;
      if (chars > limits.batchChars && batch.length > 0) break;
      batch.push({ ...row, body });
    }
    return batch;
  }

  remove(dest: string, throughSeq: number): void {
    const { db } = this.#actor;
    const { held, overflow } = this.#state;
    db.transact(() => {
      const take = "DELETE FROM outbox WHERE dest = ? AND seq <= ? RETURNING body";
      const taken = overflow > 0 ? db.run<OutboxRow>(tables, take, dest, throughSeq) : [];
      for (const { body } of taken) discard(db, body);
      const kept = held.filter((row) => row.dest !== dest || row.seq > throughSeq);
      if (taken.length > 0 || kept.length < held.length)
        this.#update({ held: kept, overflow: overflow - taken.length });
    });
  }

  /** Moves all of `dest`'s messages to `atMs`, and counts a failure against `failedSeq`. */
  postpone(dest: string, atMs: number, failedSeq = 0): void {
    const { db } = this.#actor;
    const { held, overflow } = this.#state;
    const dueAtMs = Math.ceil(atMs);
    const move = (row: OutboxRow): OutboxRow =>
      row.dest === dest ? { ...row, due_at_ms: dueAtMs, failures: row.failures + Number(row.seq === failedSeq) } : row;
    db.transact(() => {
      const update = "UPDATE outbox SET due_at_ms = ?, failures = failures + (seq = ?) WHERE dest = ?";
      if (overflow > 0) db.run(tables, update, dueAtMs, failedSeq, dest);
      this.#update({ held: held.map(move) });
    });
  }

  destinations(dueByMs: number = Number.MAX_SAFE_INTEGER): string[] {
    const held = this.#state.held.filter((row) => row.due_at_ms <= dueByMs);
    const overflow = this.#inOverflow("SELECT DISTINCT dest FROM outbox WHERE due_at_ms <= ?", dueByMs);
    return [...new Set([...held, ...overflow].map((row) => row.dest))];
  }

  earliestMs(): number {
    const overflow = this.#inOverflow("SELECT min(due_at_ms) AS due_at_ms FROM outbox");
    return Math.min(...[...this.#state.held, ...overflow].map((row) => row.due_at_ms));
  }

  get #state(): State {
    return this.#actor.db.get(stateCell) ?? EMPTY;
  }

  #update(patch: Partial<State>): void {
    this.#actor.db.set(stateCell, { ...this.#state, ...patch });
  }

  #store(row: OutboxRow): void {
    const { db } = this.#actor;
    const { held, overflow } = this.#state;
    const joined = [...held, row];
    if (joined.reduce((chars, { body }) => chars + ROW_CHARS + body.length, 0) <= HELD_CHARS) {
      return this.#update({ held: joined });
    }
    const { dest, seq, type, body, timeout_ms, due_at_ms, failures } = row;
    const insert = "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, ?)";
    db.run(tables, insert, dest, seq, type, pack(db, body), timeout_ms, due_at_ms, failures);
    this.#update({ overflow: overflow + 1 });
  }

  #unpacked(row: OutboxRow): OutboxRow {
    return { ...row, body: unpack(this.#actor.db, row.body) };
  }

  #inOverflow(query: string, ...params: (string | number)[]): OutboxRow[] {
    return this.#state.overflow > 0 ? this.#actor.db.all<OutboxRow>(tables, query, ...params) : [];
  }
}
