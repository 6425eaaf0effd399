import type { Storage } from "./host.ts";
import { splitForRows } from "./split.ts";

/** A longer value has a row of its own, so that it is not written again with each of its neighbours. */
const HEAD_VALUE_CHARS = 12_000;
/** Cells whose keys have a slash are made at run time, in any number. Only this many go into the head. */
const HEAD_KEYED_CELLS = 6;

interface Stored {
  /** Each cell of the head, as the JSON of its `[key, value]`. */
  head: Map<string, string>;
  values: Map<string, unknown>;
  tables: Set<string>;
}

/**
 * Stores an object's named JSON values. Rows written are most of what Durable Objects cost, and a transaction changes
 * several values, so the small ones share one row, the head. The others have rows of their own.
 */
export class Cells {
  readonly #storage: Storage;
  #stored: Stored | undefined;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  read(key: string): unknown {
    const { values, tables } = this.#load();
    if (values.has(key) || !tables.has("cells")) return values.get(key);
    const parts = this.#storage.exec("SELECT value FROM cells WHERE key = ? ORDER BY part", [key]);
    return parts.length > 0 ? JSON.parse(parts.map((row) => row.value).join("")) : undefined;
  }

  /** `before` and `after` are `undefined` for a cell that does not exist. */
  write(changes: Iterable<{ key: string; before: unknown; after: unknown }>): void {
    const { head, values } = this.#load();
    let headChanged = false;
    for (const { key, before, after } of changes) {
      const hadRow = before !== undefined && !head.has(key);
      const json = JSON.stringify(after);
      headChanged = head.delete(key) || headChanged;
      values.delete(key);
      if (after !== undefined && !(json.length <= HEAD_VALUE_CHARS && this.#headHasRoom(key, hadRow))) {
        this.#writeRows(key, json, hadRow);
        continue;
      }
      if (hadRow) this.#storage.exec("DELETE FROM cells WHERE key = ?", [key]);
      if (after === undefined) continue;
      head.set(key, `[${JSON.stringify(key)},${json}]`);
      values.set(key, after);
      headChanged = true;
    }
    if (!headChanged) return;
    this.#create("head", "(id INTEGER PRIMARY KEY, cells TEXT NOT NULL)");
    const upsert = "INSERT INTO head VALUES (1, ?) ON CONFLICT DO UPDATE SET cells = excluded.cells";
    this.#storage.exec(upsert, [`[${[...head.values()].join()}]`]);
  }

  /** A page of the keys between two others, in order. */
  keys(after: string, before: string, limit: number): string[] {
    const { head, tables } = this.#load();
    const inHead = JSON.stringify([...head.keys()]);
    const query = `SELECT value AS key FROM json_each(?1) WHERE value > ?2 AND value < ?3
      ${tables.has("cells") ? "UNION ALL SELECT key FROM cells WHERE key > ?2 AND key < ?3 AND part = 0" : ""} ORDER BY 1 LIMIT ?4`;
    return this.#storage.exec(query, [inHead, after, before, limit]).map((row) => row.key as string);
  }

  /** Drops what is remembered of the store, after it has changed underneath. */
  forget(): void {
    this.#stored = undefined;
  }

  #writeRows(key: string, json: string, hadRow: boolean): void {
    this.#create("cells", "(key TEXT, part INTEGER, value TEXT NOT NULL, PRIMARY KEY (key, part)) WITHOUT ROWID");
    const parts = splitForRows(json);
    if (hadRow) this.#storage.exec("DELETE FROM cells WHERE key = ? AND part >= ?", [key, parts.length]);
    for (const [part, value] of parts.entries()) {
      this.#storage.exec("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", [key, part, value]);
    }
  }

  #headHasRoom(key: string, hadRow: boolean): boolean {
    if (!key.includes("/")) return true;
    return !hadRow && [...this.#load().head.keys()].filter((other) => other.includes("/")).length < HEAD_KEYED_CELLS;
  }

  #create(table: string, columns: string): void {
    const { tables } = this.#load();
    if (!tables.has(table)) this.#storage.exec(`CREATE TABLE ${table} ${columns}`, []);
    tables.add(table);
  }

  #load(): Stored {
    if (this.#stored) return this.#stored;
    const found = this.#storage.exec("SELECT name FROM sqlite_master WHERE name IN ('head', 'cells')", []);
    const tables = new Set(found.map((row) => row.name as string));
    const [row] = tables.has("head") ? this.#storage.exec("SELECT cells FROM head", []) : [];
    const entries: [string, unknown][] = row ? JSON.parse(row.cells as string) : [];
    const head = new Map(entries.map((entry) => [entry[0], JSON.stringify(entry)]));
    this.#stored = { head, values: new Map(entries), tables };
    return this.#stored;
  }
}
