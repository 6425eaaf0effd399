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

interface Listener {
  beforeCommit(): void;
  afterCommit(): void;
}

const versions = defineCell<Record<string, number>>("versions");
const CACHED_CELLS = 500;

/** An object's SQLite store. A module's tables are made by its first insert, so reading creates nothing. */
export class Db {
  readonly #storage: Storage;
  readonly #listener: Listener;
  readonly #cells: Cells;
  readonly #values = new Map<string, unknown>();
  /** The cells that the open transaction has set, each with its value before that. */
  readonly #changed = new Map<string, unknown>();
  #open: { wrote: boolean; effects: (() => void)[] } | undefined;

  constructor(storage: Storage, listener: Listener) {
    this.#storage = storage;
    this.#listener = listener;
    this.#cells = new Cells(storage);
  }

  /** Runs `work` atomically. Inside another transaction it joins that one. */
  transact<T>(work: () => T): T {
    if (this.#open) return work();
    const open = { wrote: false, effects: [] as (() => void)[] };
    this.#open = open;
    let result: T;
    try {
      result = this.#storage.transaction(() => {
        const value = work();
        if (open.wrote) this.#listener.beforeCommit();
        this.#writeCells();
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

  /** Runs `effect` once the open transaction has committed, or now if there is none. */
  afterCommit(effect: () => void): void {
    if (this.#open) this.#open.effects.push(effect);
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
      this.#markWritten();
      if (!this.#changed.has(cell.key)) this.#changed.set(cell.key, before);
      this.#values.set(cell.key, value);
    });
  }

  /** A page of the stored cells' keys that start with `prefix`, each without it. */
  keys(prefix: string, after: string, limit: number): string[] {
    return this.#cells.keys(prefix + after, `${prefix}\u{10ffff}`, limit).map((key) => key.slice(prefix.length));
  }

  /** Drops what is remembered of the store, after it has changed underneath. */
  forget(): void {
    this.#cells.forget();
    this.#values.clear();
    this.#changed.clear();
  }

  #markWritten(): void {
    if (this.#open) this.#open.wrote = true;
  }

  #writeCells(): void {
    if (this.#changed.size === 0) return;
    this.#cells.write([...this.#changed].map(([key, before]) => ({ key, before, after: this.#values.get(key) })));
    this.#changed.clear();
  }

  /** Brings the tables up to date, and tells whether they exist. */
  #migrate({ name, migrations }: Tables, create: boolean): boolean {
    const version = this.get(versions)?.[name] ?? 0;
    if (version >= migrations.length) return true;
    if (version === 0 && !create) return false;
    this.transact(() => {
      for (const migration of migrations.slice(version)) this.#storage.exec(migration, []);
      this.set(versions, { ...this.get(versions), [name]: migrations.length });
    });
    return true;
  }
}
