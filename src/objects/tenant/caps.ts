import type { Actor } from "../../actor/actor.ts";
import type { Config } from "../../config/schema.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { existingRecord } from "./record.ts";
import { usedSince } from "./usage.ts";

/** A ceiling on model use, and how much of it is used. The operator's count only the providers that it has granted. */
export interface Cap {
  setBy: "tenant" | "operator";
  period: "daily" | "monthly";
  unit: "usd" | "tokens";
  limit: number;
  used: number;
  resetsAtMs: number;
}

function boundsOf(period: Cap["period"], nowMs: number): { firstDay: string; resetsAtMs: number } {
  const now = new Date(nowMs);
  const [year, month, today] = [now.getUTCFullYear(), now.getUTCMonth(), now.toISOString().slice(0, 10)];
  return period === "daily"
    ? { firstDay: today, resetsAtMs: Date.UTC(year, month, now.getUTCDate() + 1) }
    : { firstDay: `${today.slice(0, 8)}01`, resetsAtMs: Date.UTC(year, month + 1) };
}

/** The caps that are set. The monthly ones come first, since they hold longer once they are reached. */
export function capsOf(actor: Actor, config: Config): Cap[] {
  const { dailyCapUsd, monthlyCapUsd } = existingRecord(actor);
  const periods = [
    ["monthly", config.monthlyBudget, monthlyCapUsd],
    ["daily", config.dailyBudget, dailyCapUsd],
  ] as const;
  return periods.flatMap(([period, budget, capUsd]) => {
    if (!budget && capUsd === undefined) return [];
    const { firstDay, resetsAtMs } = boundsOf(period, actor.host.now());
    const { tokens, usd, operatorUsd } = usedSince(actor, firstDay);
    const cap = (setBy: Cap["setBy"], unit: Cap["unit"], limit: number | undefined, used: number): Cap[] =>
      limit === undefined ? [] : [{ setBy, period, unit, limit, used, resetsAtMs }];
    return [
      ...cap("tenant", "usd", budget?.usd, usd),
      ...cap("tenant", "tokens", budget?.tokens, tokens),
      ...cap("operator", "usd", capUsd, operatorUsd),
    ];
  });
}

/** The share that is used, from 0. A cap of nothing is always spent. */
export function usedShare({ used, limit }: Cap): number {
  return limit === 0 ? 1 : Number((used / limit).toFixed(12));
}

function describe({ setBy, period, unit, limit }: Cap): string {
  const name = setBy === "tenant" ? `The config's ${period}Budget` : `The operator's ${period} cap`;
  const until =
    period === "daily" ? "today. It starts again at 00:00 UTC" : "this month. It starts again on the 1st, at 00:00 UTC";
  return `${name} of ${unit === "usd" ? `$${limit}` : `${limit} tokens`} is spent for ${until}.`;
}

export function whyCapped(actor: Actor, config: Config): TenantSnapshot["capped"] {
  const spent = capsOf(actor, config).filter(({ used, limit }) => used >= limit);
  const [own, any] = [spent.find(({ setBy }) => setBy === "tenant"), spent[0]];
  if (own) return { tenant: describe(own), operator: describe(own) };
  return any ? { operator: describe(any) } : {};
}
