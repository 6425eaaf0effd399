import { Cells } from "./cells.ts";
import type { SqlValue, Storage } from "./host.ts";

/** A module's tables. Each migration runs once, in order; a released one is never edited. */
export interface Tables {
  readonly name: string;
  readonly migrations: readonly string[];
}

/** One named JSON value of an object. */
export interface Cell<T> {
  readonly key: string;
  readonly valueType?: T;
}

export function defineTables(name: string, migrations: readonly string[]): Tables {
  return { name, migrations };
}

export function defineCell<T>(key: string): Cell<T> {
  return { key };
}

/** Runs `work` now, and gives a function that returns what it returned, or throws what it threw. */
export function outcomeOf<T>(work: () => T): () => T {
  try {
    const value = work();
    return () => value;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

/** An index that one of these migrations makes and a later one drops need not be made. */
function withoutDroppedIndexes(migrations: string[]): string[] {
  const kept: string[] = [];
  for (const sql of migrations) {
    const dropped = /^DROP INDEX (\w+)$/.exec(sql)?.[1];
    const made = dropped ? kept.findIndex((earlier) => earlier.startsWith(`CREATE INDEX ${dropped} `)) : -1;
    if (made === -1) kept.push(sql);
    else kept.splice(made, 1);
  }
  return kept;
}

interface Listener {
  beforeCommit(): void;
  afterCommit(): void;
}

interface Transaction {
  wrote: boolean;
  effects: (() => void)[];
  /** The cells that it has set, each with its value before that. */
  changed: Map<string, unknown>;
}

const versions = defineCell<Record<string, number>>("versions");
const CACHED_CELLS = 500;

/** An object's SQLite store. A module's tables are made by its first insert, so reading creates nothing. */
export class Db {
  readonly #storage: Storage;
  readonly #listener: Listener;
  readonly #cells: Cells;
  readonly #values = new Map<string, unknown>();
  #open: Transaction | undefined;
  /** The commit that the transactions of a `group` share. */
  #shared: Transaction | undefined;

  constructor(storage: Storage, listener: Listener) {
    this.#storage = storage;
    this.#listener = listener;
    this.#cells = new Cells(storage);
  }

  /** Runs `work` atomically. Inside another transaction it joins that one. */
  transact<T>(work: () => T): T {
    if (this.#open) return work();
    return this.#shared ? this.#transactWithin(this.#shared, work) : this.#commit(work);
  }

  /**
   * The transactions that `work` makes each succeed or fail alone, but share one commit, and so one write of the head.
   * `work` must leave all else to `afterCommit`, since nothing is stored until it returns.
   */
  group<T>(work: () => T): T {
    if (this.#open || this.#shared) return work();
    return this.#commit(() => {
      [this.#shared, this.#open] = [this.#open, undefined];
      const outcome = outcomeOf(work);
      [this.#shared, this.#open] = [undefined, this.#shared];
      return outcome;
    })();
  }

  /** Runs `effect` once the open transaction has committed, or now if there is none. */
  afterCommit(effect: () => void): void {
    const open = this.#open ?? this.#shared;
    if (open) open.effects.push(effect);
    else effect();
  }

  all<Row>(tables: Tables, query: string, ...params: SqlValue[]): Row[] {
    return this.#migrate(tables, false) ? (this.#storage.exec(query, params) as Row[]) : [];
  }

  first<Row>(tables: Tables, query: string, ...params: SqlValue[]): Row | undefined {
    return this.all<Row>(tables, query, ...params)[0];
  }

  /** Runs a statement that writes, and gives the rows of its `RETURNING`. */
  run<Row>(tables: Tables, query: string, ...params: SqlValue[]): Row[] {
    return this.transact(() => {
      if (!this.#migrate(tables, query.startsWith("INSERT"))) return [];
      this.#markWritten();
      return this.#storage.exec(query, params) as Row[];
    });
  }

  /** The value is shared with other readers: replace it with `set`, and never change it. */
  get<T>({ key }: Cell<T>): T | undefined {
    if (!this.#values.has(key)) this.#values.set(key, this.#cells.read(key));
    return this.#values.get(key) as T | undefined;
  }

  /** However often a transaction sets a cell, it is written once. `undefined` deletes it. */
  set<T>(cell: Cell<T>, value: T | undefined): void {
    const before = this.get(cell);
    if (value === undefined && before === undefined) return;
    this.transact(() => {
      const { changed } = this.#markWritten();
      if (!changed.has(cell.key)) changed.set(cell.key, before);
      this.#values.set(cell.key, value);
    });
  }

  /** A page of the stored cells' keys that start with `prefix`, each without it. */
  keys(prefix: string, after: string, limit: number): string[] {
    return this.#cells.keys(prefix + after, `${prefix}\u{10ffff}`, limit).map((key) => key.slice(prefix.length));
  }

  /** Drops every table and cell. Unlike the platform's `deleteAll`, it is part of a transaction. Not for a `group`. */
  clear(): void {
    // Names with a leading underscore are the platform's. A virtual table takes its own tables with it, so it goes first.
    const query = `SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'
      ORDER BY rootpage`;
    this.transact(() => {
      for (const { name } of this.#storage.exec(query, [])) this.#storage.exec(`DROP TABLE IF EXISTS "${name}"`, []);
      this.#markWritten().changed.clear();
      this.forget();
    });
  }

  /** Drops what is remembered of the store, after it has changed underneath. */
  forget(): void {
    this.#cells.forget();
    this.#values.clear();
  }

  #markWritten(): Transaction {
    const open = this.#open as Transaction;
    open.wrote = true;
    return open;
  }

  #commit<T>(work: () => T): T {
    const open: Transaction = { wrote: false, effects: [], changed: new Map() };
    this.#open = open;
    let result: T;
    try {
      result = this.#storage.transaction(() => {
        const value = work();
        if (open.wrote) this.#listener.beforeCommit();
        this.#cells.write(Array.from(open.changed, ([key, before]) => ({ key, before, after: this.#values.get(key) })));
        return value;
      });
    } catch (error) {
      this.forget();
      throw error;
    } finally {
      this.#open = undefined;
    }
    if (this.#values.size > CACHED_CELLS) this.#values.clear();
    if (open.wrote) this.#listener.afterCommit();
    for (const effect of open.effects) effect();
    return result;
  }

  #transactWithin<T>(shared: Transaction, work: () => T): T {
    const open: Transaction = { wrote: false, effects: [], changed: new Map() };
    this.#open = open;
    try {
      const result = this.#storage.transaction(work);
      shared.wrote ||= open.wrote;
      shared.effects.push(...open.effects);
      for (const [key, before] of open.changed) if (!shared.changed.has(key)) shared.changed.set(key, before);
      return result;
    } catch (error) {
      for (const [key, before] of open.changed) this.#values.set(key, before);
      throw error;
    } finally {
      this.#open = undefined;
    }
  }

  /** Brings the tables up to date, and tells whether they exist. */
  #migrate({ name, migrations }: Tables, create: boolean): boolean {
    const version = this.get(versions)?.[name] ?? 0;
    if (version >= migrations.length) return true;
    if (version === 0 && !create) return false;
    this.transact(() => {
      for (const migration of withoutDroppedIndexes(migrations.slice(version))) this.#storage.exec(migration, []);
      this.set(versions, { ...this.get(versions), [name]: migrations.length });
    });
    return true;
  }
}
