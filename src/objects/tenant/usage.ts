import type { Actor } from "../../actor/actor.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import { addUsage, NO_USAGE } from "../../api/entries.ts";
import type { Page } from "../../api/pages.ts";
import type { UsageFilter, UsageRow } from "../../api/usage.ts";
import type { Config } from "../../config/schema.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { USAGE_SUMS } from "../registry/protocol.ts";
import type { UsageLine } from "./protocol.ts";
import { liveRecord } from "./record.ts";
import { WriteBehind } from "./write-behind.ts";

const tables = defineTables("usage", [
  `CREATE TABLE usage (day TEXT, agent_id TEXT, model TEXT, payer TEXT, calls INTEGER NOT NULL, input INTEGER NOT NULL,
    output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, usd REAL,
    PRIMARY KEY (day, agent_id, model, payer)) WITHOUT ROWID`,
]);

/** The days whose totals the operator has not been sent yet. */
const unreportedDays = defineCell<string[]>("usage.unreported");

const keyOf = ({ day, agentId, model, payer }: UsageLine): string => JSON.stringify([day, agentId, model, payer]);
/** What is yet to be added to the table. */
const unwritten = new WriteBehind<UsageLine>("usage.unwritten", keyOf, write);

export function recordUsage(actor: Actor, line: UsageLine): void {
  const { calls = 0, usage = NO_USAGE } = unwritten.get(actor, keyOf(line)) ?? {};
  unwritten.put(actor, { ...line, calls: calls + line.calls, usage: addUsage(usage, line.usage) });
}

function write(actor: Actor, { day, agentId, model, payer, calls, usage }: UsageLine): void {
  const { db } = actor;
  const upsert = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    calls = calls + excluded.calls, input = input + excluded.input, output = output + excluded.output,
    cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
    usd = coalesce(usd + excluded.usd, usd, excluded.usd)`;
  const { input, output, cacheRead, cacheWrite, usd = null } = usage;
  db.run(tables, upsert, day, agentId, model, payer, calls, input, output, cacheRead, cacheWrite, usd);
  const days = db.get(unreportedDays) ?? [];
  if (!days.includes(day)) db.set(unreportedDays, [...days, day]);
}

/** Whole totals and not increments, so that a report can be applied twice. */
export function takeUnreportedUsage(actor: Actor): Omit<UsageRow, "agentId">[] {
  unwritten.flush(actor);
  const days = actor.db.get(unreportedDays) ?? [];
  actor.db.set(unreportedDays, undefined);
  const query = `SELECT day, model, payer, ${USAGE_SUMS} FROM usage WHERE day = ? GROUP BY model, payer`;
  return days.flatMap((day) => actor.db.all<UsageRow>(tables, query, day));
}

export function whyCapped(actor: Actor, { dailyBudget }: Config): TenantSnapshot["capped"] {
  const { dailyCapUsd } = liveRecord(actor);
  if (dailyCapUsd === undefined && !dailyBudget) return {};
  unwritten.flush(actor);
  const query = `SELECT total(input + output) AS tokens, total(usd) AS usd,
    total(usd) FILTER (WHERE payer = 'operator') AS operatorUsd FROM usage WHERE day = ?`;
  const today = new Date(actor.host.now()).toISOString().slice(0, 10);
  const { tokens = 0, usd = 0, operatorUsd = 0 } = actor.db.first<Record<string, number>>(tables, query, today) ?? {};
  const spent = (what: string): string => `${what} is spent for today. It starts again at 00:00 UTC.`;

  const { tokens: mostTokens = Infinity, usd: mostUsd = Infinity } = dailyBudget ?? {};
  if (tokens >= mostTokens || usd >= mostUsd) {
    const reason = spent(`The config's dailyBudget of ${usd >= mostUsd ? `$${mostUsd}` : `${mostTokens} tokens`}`);
    return { tenant: reason, operator: reason };
  }
  return operatorUsd >= (dailyCapUsd ?? Infinity)
    ? { operator: spent(`The operator's daily cap of $${dailyCapUsd}`) }
    : {};
}

export const listUsage = defineCall<UsageFilter, Page<UsageRow>>("usage.list");

export const usageHandlers: Handlers = [
  listUsage.handle((actor, { from, to, after, limit }) => {
    unwritten.flush(actor);
    const order = ["day", "agent_id", "model", "payer"];
    const where = new Conditions().add("day >= ?", from).add("day <= ?", to).past(after, order, ">");
    const query = `SELECT day, agent_id AS agentId, model, payer, ${USAGE_SUMS} FROM usage WHERE ${where.sql}
      GROUP BY ${order} ORDER BY ${order} LIMIT ?`;
    const rows = actor.db.all<UsageRow>(tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.day, row.agentId, row.model, row.payer],
      (row) => row,
    );
  }),
];
