import { DatabaseSync } from "node:sqlite";

const SCHEMA_CHANGE = /^\s*(CREATE|ALTER|DROP) /;
const spare = new Map<string, Store[]>();

/**
 * An object's SQLite database. Making tables and compiling statements would be most of a simulation's time, so a
 * store lives inside one transaction, is emptied by rolling that back, and keeps both for the next object of its kind.
 */
export class Store {
  #db = new DatabaseSync(":memory:");
  #statements = new Map();
  #kept = new Set<string>();
  #made = new Set<string>();
  /** Its object has dropped its tables, so those that were kept may be gone until the next rollback. */
  #hasDropped = false;
  #kind: string;

  static take(kind: string): Store {
    return spare.get(kind)?.pop() ?? new Store(kind);
  }

  constructor(kind: string) {
    this.#kind = kind;
    this.#db.exec("BEGIN");
  }

  exec(query: string, params = []) {
    const known = this.#statements.get(query);
    if (known) return known.all(...params);
    if (!SCHEMA_CHANGE.test(query)) {
      // SQLite compiles a statement anew each time that a bare `LIMIT ?` is bound.
      this.#statements.set(query, this.#db.prepare(query.replace("LIMIT ?", "LIMIT 0 + ?")));
      return this.exec(query, params);
    }
    this.#hasDropped ||= query.startsWith("DROP TABLE");
    if (this.#hasDropped) return this.#changeIfNeeded(query);
    if (this.#kept.has(query)) return [];
    this.#db.exec(query);
    this.#made.add(query);
    return [];
  }

  #changeIfNeeded(query: string): [] {
    try {
      this.#db.exec(query);
    } catch (error) {
      if (!/already exists|duplicate column|no such index/.test(error.message)) throw error;
    }
    return [];
  }

  /** Every row of every table. */
  rows(): object[] {
    const tables = this.exec("SELECT name FROM sqlite_master WHERE type = 'table'");
    return tables.flatMap(({ name }) => this.exec(`SELECT * FROM ${name}`));
  }

  empty(): void {
    this.#db.exec("ROLLBACK");
    for (const change of this.#made) {
      this.#db.exec(change);
      this.#kept.add(change);
    }
    this.#made.clear();
    this.#hasDropped = false;
    this.#db.exec("BEGIN");
  }

  giveBack(): void {
    this.empty();
    if (!spare.has(this.#kind)) spare.set(this.#kind, []);
    spare.get(this.#kind).push(this);
  }
}
