import { limits } from "../limits/index.ts";

import type { Actor } from "./actor.ts";
import { discard, pack, unpack } from "./chunks.ts";
import { defineTables } from "./db.ts";

/** Old rows go when new ones come, oldest first, so that an idle object needs no alarm for them. */
const tables = defineTables("receipts", [
  "CREATE TABLE receipts (key TEXT NOT NULL UNIQUE, at_ms INTEGER NOT NULL, value TEXT NOT NULL)",
]);

export function readReceipt<T>({ db, host }: Actor, key: string): { value: T } | undefined {
  const query = "SELECT value FROM receipts WHERE key = ? AND at_ms > ?";
  const row = db.first<{ value: string }>(tables, query, key, host.now() - limits.idempotencyMs);
  return row && JSON.parse(unpack(db, row.value));
}

export function writeReceipt(actor: Actor, key: string, value: unknown): void {
  const { db, host } = actor;
  db.transact(() => {
    actor.ensureRegistered();
    const prune = `DELETE FROM receipts WHERE key = ?1
      OR (at_ms < ?2 AND rowid IN (SELECT rowid FROM receipts ORDER BY rowid LIMIT 2)) RETURNING value`;
    for (const old of db.run<{ value: string }>(tables, prune, key, host.now() - limits.idempotencyMs)) {
      discard(db, old.value);
    }
    db.run(tables, "INSERT INTO receipts VALUES (?, ?, ?)", key, host.now(), pack(db, JSON.stringify({ value })));
  });
}

/** Deletes the receipts whose key starts with `prefix`, and whose value, as JSON, matches. */
export function forgetReceipts({ db }: Actor, prefix: string, matches: (json: string) => boolean): void {
  const query = "SELECT key, value FROM receipts WHERE key >= ? AND key < ?";
  for (const { key, value } of db.all<{ key: string; value: string }>(tables, query, prefix, `${prefix}\u{10ffff}`)) {
    if (!matches(unpack(db, value))) continue;
    db.run(tables, "DELETE FROM receipts WHERE key = ?", key);
    discard(db, value);
  }
}

/** Does `work` in a transaction, unless that has been done under this key: then it gives what it gave before. */
export function once<T>(actor: Actor, key: string | undefined, work: () => T): T {
  return actor.db.transact(() => {
    const known = key === undefined ? undefined : readReceipt<T>(actor, key);
    if (known) return known.value;
    const value = work();
    if (key !== undefined) writeReceipt(actor, key, value);
    return value;
  });
}
