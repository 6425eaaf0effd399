import { defineTables } from "../../actor/db.ts";
import type { Session } from "./session.ts";

// A branch is a session that began with a copy of this one's conversation, and is not its child. They are listed here,
// so that they are erased with it.

const tables = defineTables("branches", ["CREATE TABLE branches (key TEXT PRIMARY KEY) WITHOUT ROWID"]);

export function addBranch({ db }: Session, key: string): void {
  db.transact(() => db.run(tables, "INSERT OR IGNORE INTO branches VALUES (?)", key));
}

export function branchesOf({ db }: Session): string[] {
  return db.all<{ key: string }>(tables, "SELECT key FROM branches").map(({ key }) => key);
}
