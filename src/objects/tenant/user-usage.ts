import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import type { UserSummary } from "../../api/users.ts";
import type { Budget } from "../../config/schema.ts";
import type { UsageLine } from "./protocol.ts";

// The tenant's own table of usage counts these calls too, so its totals stay when a user is erased.
export const userUsageTables = defineTables("user_usage", [
  `CREATE TABLE user_usage (user TEXT, day TEXT, agent_id TEXT, model TEXT, payer TEXT, calls INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, usd REAL,
    PRIMARY KEY (user, day, agent_id, model, payer)) WITHOUT ROWID`,
]);

export function recordUserUsage(actor: Actor, user: string, line: UsageLine): void {
  const upsert = `INSERT INTO user_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    calls = calls + excluded.calls, input = input + excluded.input, output = output + excluded.output,
    cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
    usd = coalesce(usd + excluded.usd, usd, excluded.usd)`;
  const { day, agentId, model, payer, calls } = line;
  const { input, output, cacheRead, cacheWrite, usd = null } = line.usage;
  actor.db.run(
    userUsageTables,
    upsert,
    user,
    day,
    agentId,
    model,
    payer,
    calls,
    input,
    output,
    cacheRead,
    cacheWrite,
    usd,
  );
}

export function forgetUserUsage(actor: Actor, user: string): void {
  actor.db.run(userUsageTables, "DELETE FROM user_usage WHERE user = ?", user);
}

export function usedBy(actor: Actor, user: string, period: "ever" | "today"): UserSummary["usage"] {
  const firstDay = period === "today" ? new Date(actor.host.now()).toISOString().slice(0, 10) : "";
  const query = `SELECT total(calls) AS calls, total(input) AS input, total(output) AS output,
    total(cache_read) AS cacheRead, total(cache_write) AS cacheWrite, round(total(usd), 9) AS usd
    FROM user_usage WHERE user = ? AND day >= ?`;
  const none = { calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, usd: 0 };
  return actor.db.first<typeof none>(userUsageTables, query, user, firstDay) ?? none;
}

export function whyUserCapped(actor: Actor, user: string, budget: Budget): string | undefined {
  const { input, output, usd = 0 } = usedBy(actor, user, "today");
  const spent = (limit: string): string =>
    `This user's daily budget of ${limit} is spent for today. It starts again at 00:00 UTC.`;
  if (usd >= (budget.usd ?? Infinity)) return spent(`$${budget.usd}`);
  return input + output >= (budget.tokens ?? Infinity) ? spent(`${budget.tokens} tokens`) : undefined;
}

/** Whether a run's error is one that `whyUserCapped` gave. */
export function isUserCapped(error: string | undefined): error is string {
  return /^This user's daily budget of .+ is spent/.test(error ?? "");
}
