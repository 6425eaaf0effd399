import type { Actor } from "../../actor/actor.ts";
import { type Cell, defineCell } from "../../actor/db.ts";

const WAITING_RECORDS = 50;
/** To make room, only the oldest are written. The others are likely to change again. */
const WRITTEN_FOR_ROOM = 15;

/**
 * Records that have yet to be written to their table. A write to a table is billed once more for each index, and a
 * record changes several times in a row, so the latest ones wait in a cell. Call `flush` before a query of the table.
 */
export class WriteBehind<T> {
  readonly #cell: Cell<T[]>;
  readonly #keyOf: (record: T) => string;
  readonly #write: (actor: Actor, record: T) => void;

  constructor(name: string, keyOf: (record: T) => string, write: (actor: Actor, record: T) => void) {
    this.#cell = defineCell(name);
    this.#keyOf = keyOf;
    this.#write = write;
  }

  list({ db }: Actor): T[] {
    return db.get(this.#cell) ?? [];
  }

  get(actor: Actor, key: string): T | undefined {
    return this.list(actor).find((record) => this.#keyOf(record) === key);
  }

  put(actor: Actor, record: T): void {
    const known = this.get(actor, this.#keyOf(record));
    if (!known && this.list(actor).length >= WAITING_RECORDS) this.flush(actor, WRITTEN_FOR_ROOM);
    const waiting = this.list(actor);
    actor.db.set(this.#cell, known ? waiting.with(waiting.indexOf(known), record) : [...waiting, record]);
  }

  flush(actor: Actor, count = Infinity): void {
    const waiting = this.list(actor);
    if (waiting.length === 0) return;
    actor.db.transact(() => {
      for (const record of waiting.slice(0, count)) this.#write(actor, record);
      actor.db.set(this.#cell, count < waiting.length ? waiting.slice(count) : undefined);
    });
  }
}
