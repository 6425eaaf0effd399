import { DatabaseSync } from "node:sqlite";

const SCHEMA_CHANGE = /^\s*(CREATE|ALTER|DROP) /;
const READ = /^\s*SELECT /;
const HEAD = {
  write: "INSERT INTO head VALUES (1, ?) ON CONFLICT DO UPDATE SET cells = excluded.cells",
  read: "SELECT cells FROM head",
  find: "SELECT name FROM sqlite_master WHERE name IN ('head', 'cells')",
  drop: 'DROP TABLE IF EXISTS "head"',
};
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
  /** Most commits write only the head's one row, so it is kept here, and rolled back with the rest. */
  #head: string | undefined;
  /** The answer to `HEAD.find` among the tables that are kept. */
  #found: object[] | undefined;
  /** The open transaction, and those that it is inside. */
  #open: { head?: string; wrote: boolean; hasSavepoint: boolean }[] = [];
  #kind: string;

  static take(kind: string): Store {
    return spare.get(kind)?.pop() ?? new Store(kind);
  }

  constructor(kind: string) {
    this.#kind = kind;
    this.#db.exec("BEGIN");
  }

  begin(): void {
    this.#open.push({ head: this.#head, wrote: false, hasSavepoint: false });
  }

  /** Whether ending the open transaction would commit a write. */
  get wouldCommit(): boolean {
    return this.#open.length === 1 && this.#open[0].wrote;
  }

  end(isUndone: boolean): void {
    const { head, hasSavepoint } = this.#open.pop();
    if (isUndone) this.#head = head;
    if (isUndone && hasSavepoint) this.#run("ROLLBACK TO work");
    if (hasSavepoint) this.#run("RELEASE work");
  }

  exec(query: string, params = []) {
    if (query === HEAD.write) {
      for (const transaction of this.#open) transaction.wrote = true;
      this.#head = params[0];
      return [];
    }
    if (query === HEAD.read && this.#head) return [{ cells: this.#head }];
    if (query === HEAD.find && !this.#hasDropped && this.#made.size === 0) {
      this.#found ??= this.#run(query);
      return this.#found;
    }
    if (query === HEAD.drop) this.#head = undefined;
    for (const transaction of READ.test(query) ? [] : this.#open) {
      if (!transaction.hasSavepoint) this.#run("SAVEPOINT work");
      transaction.wrote = transaction.hasSavepoint = true;
    }
    return this.#run(query, params);
  }

  #run(query: string, params = []) {
    const known = this.#statements.get(query);
    if (known) return known.all(...params);
    if (!SCHEMA_CHANGE.test(query)) {
      // SQLite compiles a statement anew each time that a bare `LIMIT ?` is bound.
      this.#statements.set(query, this.#db.prepare(query.replace("LIMIT ?", "LIMIT 0 + ?")));
      return this.#run(query, params);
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
    const rows = tables.flatMap(({ name }) => this.exec(`SELECT * FROM ${name}`));
    return this.#head ? [{ id: 1, cells: this.#head }, ...rows] : rows;
  }

  empty(): void {
    this.#db.exec("ROLLBACK");
    for (const change of this.#made) {
      this.#db.exec(change);
      this.#kept.add(change);
      this.#found = undefined;
    }
    this.#made.clear();
    this.#hasDropped = false;
    this.#head = undefined;
    this.#db.exec("BEGIN");
  }

  giveBack(): void {
    this.empty();
    if (!spare.has(this.#kind)) spare.set(this.#kind, []);
    spare.get(this.#kind).push(this);
  }
}
