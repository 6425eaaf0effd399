import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { AuditEntry, AuditFilter } from "../../api/audit.ts";
import type { Page } from "../../api/pages.ts";

// Each tenant keeps a log, and the registry keeps the operator's. Nothing changes or removes a row of either.

const tables = defineTables("audit", [
  "CREATE TABLE audit (at_ms INTEGER, id TEXT, entry TEXT NOT NULL, PRIMARY KEY (at_ms, id)) WITHOUT ROWID",
]);

/** It starts with a count, so that the entries of one millisecond keep their order. */
export function newId({ db, host }: Actor, atMs: number): string {
  const count = db.first<{ n: number }>(tables, "SELECT count(*) AS n FROM audit WHERE at_ms = ?", atMs)?.n ?? 0;
  return count.toString(16).padStart(4, "0") + host.uuid().slice(-12);
}

/** An entry that is there already stays as it is. */
export function append({ db }: Actor, entry: AuditEntry): void {
  db.run(tables, "INSERT OR IGNORE INTO audit VALUES (?, ?, ?)", entry.atMs, entry.id, JSON.stringify(entry));
}

export function findEntries<Entry extends AuditEntry>({ db }: Actor, filter: AuditFilter): Page<Entry> {
  const { tenant, actor, action, target, sinceMs, after, limit } = filter;
  const where = new Conditions()
    .add("entry ->> 'tenant' = ?", tenant)
    .add("entry ->> 'actor' = ?", actor)
    .add("instr((entry ->> 'action') || '.', ? || '.') = 1", action)
    .add("entry ->> 'target' = ?", target)
    .add("at_ms >= ?", sinceMs)
    .past(after, ["at_ms", "id"], "<");
  const query = `SELECT * FROM audit WHERE ${where.sql} ORDER BY at_ms DESC, id DESC LIMIT ?`;
  return toPage(
    db.all<{ at_ms: number; id: string; entry: string }>(tables, query, ...where.params, limit + 1),
    limit,
    (row) => [row.at_ms, row.id],
    (row) => JSON.parse(row.entry),
  );
}
