import type { Actor } from "../../actor/actor.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import { addUsage, NO_USAGE } from "../../api/entries.ts";
import type { Page } from "../../api/pages.ts";
import type { UsageFilter, UsageRow } from "../../api/usage.ts";
import { USAGE_SUMS } from "../registry/protocol.ts";
import { usageCounted } from "./hooks.ts";
import type { UsageLine } from "./protocol.ts";
import { userUsageTables } from "./user-usage.ts";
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
  actor.emit(usageCounted, line);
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

/** What has been used from that day on. It writes nothing. */
export function usedSince(actor: Actor, day: string): { tokens: number; usd: number; operatorUsd: number } {
  const query = `SELECT total(input + output) AS tokens, total(usd) AS usd,
    total(usd) FILTER (WHERE payer = 'operator') AS operatorUsd FROM usage WHERE day >= ?`;
  let { tokens = 0, usd = 0, operatorUsd = 0 } = actor.db.first<Record<string, number>>(tables, query, day) ?? {};
  for (const { usage, payer } of unwritten.list(actor).filter((line) => line.day >= day)) {
    tokens += usage.input + usage.output;
    usd += usage.usd ?? 0;
    if (payer === "operator") operatorUsd += usage.usd ?? 0;
  }
  // Eight calls of $0.10 have reached $0.80, though their sum in binary has not.
  const rounded = (sum: number): number => Number(sum.toFixed(9));
  return { tokens, usd: rounded(usd), operatorUsd: rounded(operatorUsd) };
}

export const listUsage = defineCall<UsageFilter, Page<UsageRow>>("usage.list");

export const usageHandlers: Handlers = [
  listUsage.handle((actor, { from, to, after, limit }, _by, whose) => {
    unwritten.flush(actor);
    const order = ["day", "agent_id", "model", "payer"];
    const where = new Conditions().add("day >= ?", from).add("day <= ?", to).past(after, order, ">");
    if (whose) where.add("user = ?", whose);
    const query = `SELECT day, agent_id AS agentId, model, payer, ${USAGE_SUMS} FROM ${whose ? "user_usage" : "usage"}
      WHERE ${where.sql} GROUP BY ${order} ORDER BY ${order} LIMIT ?`;
    const rows = actor.db.all<UsageRow>(whose ? userUsageTables : tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.day, row.agentId, row.model, row.payer],
      (row) => row,
    );
  }),
];
