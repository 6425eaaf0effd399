import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { BilledRow } from "../../api/usage.ts";
import { hasOrigin, recordOrigins } from "./origins.ts";
import {
  hasTenant,
  isOriginListed,
  listBilled,
  listTenants,
  type Report,
  tenantReported,
  USAGE_SUMS,
} from "./protocol.ts";

const tables = defineTables("registry", [
  "CREATE TABLE tenants (id TEXT PRIMARY KEY, uid TEXT NOT NULL, has_open_tasks INTEGER NOT NULL, summary TEXT NOT NULL) WITHOUT ROWID",
  `CREATE TABLE billed (day TEXT, tenant TEXT, model TEXT, payer TEXT, uid TEXT, calls INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, usd REAL,
    PRIMARY KEY (day, tenant, model, payer, uid)) WITHOUT ROWID`,
]);

/** Usage is kept by internal id, so that a new tenant under an old name adds to that day's bill and replaces nothing. */
function record({ db }: Actor, { uid, summary, hasOpenTasks, usage, deleted }: Report): void {
  const { id } = summary;
  for (const { day, model, payer, calls, input, output, cacheRead, cacheWrite, usd } of usage) {
    const insert = "INSERT OR REPLACE INTO billed VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.run(tables, insert, day, id, model, payer, uid, calls, input, output, cacheRead, cacheWrite, usd);
  }
  const upsert = `INSERT INTO tenants VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET (uid, has_open_tasks, summary) = (?2, ?3, ?4)
    WHERE (uid, has_open_tasks, summary) != (?2, ?3, ?4)`;
  if (deleted) db.run(tables, "DELETE FROM tenants WHERE id = ? AND uid = ?", id, uid);
  else db.run(tables, upsert, id, uid, Number(hasOpenTasks), JSON.stringify(summary));
}

export const registryHandlers: Handlers = [
  tenantReported.handle((actor, report) => {
    record(actor, report);
    recordOrigins(actor, report.uid, report.origins ?? []);
  }),
  isOriginListed.handle(hasOrigin),
  hasTenant.handle((actor, id) => actor.db.all(tables, "SELECT 1 FROM tenants WHERE id = ?", id).length > 0),
  listTenants.handle((actor, { after, limit, withOpenTasks }) => {
    const where = new Conditions().add("has_open_tasks = ?", withOpenTasks && 1).past(after, ["id"], ">");
    const query = `SELECT id, summary FROM tenants WHERE ${where.sql} ORDER BY id LIMIT ?`;
    const rows = actor.db.all<{ id: string; summary: string }>(tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.id],
      (row) => JSON.parse(row.summary),
    );
  }),
  listBilled.handle((actor, { tenant, from, to, after, limit }) => {
    const order = ["day", "tenant", "model", "payer"];
    const where = new Conditions()
      .add("tenant = ?", tenant)
      .add("day >= ?", from)
      .add("day <= ?", to)
      .past(after, order, ">");
    const query = `SELECT ${order}, ${USAGE_SUMS} FROM billed WHERE ${where.sql} GROUP BY ${order} ORDER BY ${order} LIMIT ?`;
    const rows = actor.db.all<BilledRow>(tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.day, row.tenant, row.model, row.payer],
      (row) => row,
    );
  }),
];
