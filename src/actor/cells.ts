import type { Storage } from "./host.ts";
import { splitForRows } from "./split.ts";

/** A longer value has a row of its own, so that it is not written again with each of its neighbours. */
const HEAD_VALUE_CHARS = 64_000;
/** Cells whose keys have a slash are made at run time, in any number. The head keeps those that were written last. */
const HEAD_KEYED_CELLS = 100;
const HEAD_KEYED_CHARS = 96_000;

/** A cell of the head. With the third element, it hides an older value in a row of its own. */
type HeadCell = [key: string, value: unknown, hidesRow?: 1];

interface Stored {
  /** In the order in which they were written, each with its JSON. */
  head: Map<string, { cell: HeadCell; json: string }>;
  tables: Set<string>;
}

/**
 * Stores an object's named JSON values. Rows written are most of what Durable Objects cost, so values that are small
 * and in use share one row, the head. One that is made, changed and deleted while it is there never costs a row.
 */
export class Cells {
  readonly #storage: Storage;
  #stored: Stored | undefined;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  read(key: string): unknown {
    const { head, tables } = this.#load();
    if (head.has(key) || !tables.has("cells")) return head.get(key)?.cell[1];
    const parts = this.#storage.exec("SELECT value FROM cells WHERE key = ? ORDER BY part", [key]);
    return parts.length > 0 ? JSON.parse(parts.map((row) => row.value).join("")) : undefined;
  }

  /** `before` and `after` are `undefined` for a cell that does not exist. */
  write(changes: Iterable<{ key: string; before: unknown; after: unknown }>): void {
    const { head } = this.#load();
    let headChanged = false;
    for (const { key, before, after } of changes) {
      const hasRow = head.has(key) ? head.get(key)?.cell[2] === 1 : before !== undefined;
      headChanged = head.delete(key) || headChanged;
      if (after === undefined) {
        if (hasRow) this.#storage.exec("DELETE FROM cells WHERE key = ?", [key]);
        continue;
      }
      const cell: HeadCell = hasRow ? [key, after, 1] : [key, after];
      const json = JSON.stringify(cell);
      if (json.length > HEAD_VALUE_CHARS) {
        this.#writeRows(cell);
      } else {
        head.set(key, { cell, json });
        headChanged = true;
      }
    }
    if (headChanged) this.#writeHead();
  }

  /** A page of the keys between two others, in order. */
  keys(after: string, before: string, limit: number): string[] {
    const { head, tables } = this.#load();
    const inHead = JSON.stringify([...head.keys()]);
    const query = `SELECT value AS key FROM json_each(?1) WHERE value > ?2 AND value < ?3
      ${tables.has("cells") ? "UNION SELECT key FROM cells WHERE key > ?2 AND key < ?3" : ""} ORDER BY 1 LIMIT ?4`;
    return this.#storage.exec(query, [inHead, after, before, limit]).map((row) => row.key as string);
  }

  /** Drops what is remembered of the store, after it has changed underneath. */
  forget(): void {
    this.#stored = undefined;
  }

  #writeHead(): void {
    const { head } = this.#load();
    let [count, chars] = [0, 0];
    for (const [key, { cell, json }] of [...head].reverse()) {
      if (!key.includes("/")) continue;
      count += 1;
      chars += json.length;
      if (count <= HEAD_KEYED_CELLS && chars <= HEAD_KEYED_CHARS) continue;
      head.delete(key);
      this.#writeRows(cell);
    }
    this.#create("head", "(id INTEGER PRIMARY KEY, cells TEXT NOT NULL)");
    const upsert = "INSERT INTO head VALUES (1, ?) ON CONFLICT DO UPDATE SET cells = excluded.cells";
    this.#storage.exec(upsert, [`[${Array.from(head.values(), ({ json }) => json).join()}]`]);
  }

  #writeRows([key, value, hasRow]: HeadCell): void {
    this.#create("cells", "(key TEXT, part INTEGER, value TEXT NOT NULL, PRIMARY KEY (key, part)) WITHOUT ROWID");
    const parts = splitForRows(JSON.stringify(value));
    if (hasRow) this.#storage.exec("DELETE FROM cells WHERE key = ? AND part >= ?", [key, parts.length]);
    for (const [part, text] of parts.entries()) {
      this.#storage.exec("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", [key, part, text]);
    }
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
    const cells: HeadCell[] = row ? JSON.parse(row.cells as string) : [];
    this.#stored = { head: new Map(cells.map((cell) => [cell[0], { cell, json: JSON.stringify(cell) }])), tables };
    return this.#stored;
  }
}
