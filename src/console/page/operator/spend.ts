import type { BilledRow } from "../../../api/usage.ts";
import { list } from "../data/api.ts";
import { type Reading, SLOW_POLL_MS, useLoad } from "../data/reads.ts";
import { dayOf, dollars, totalOf } from "../ui/format.ts";

/** The calls of this UTC month, by tenant. */
export function useSpend(tenant?: string): Reading<Map<string, BilledRow[]>> {
  async function read() {
    const { data } = await list<BilledRow>("/admin/usage", { from: `${dayOf(0).slice(0, 8)}01`, tenant });
    return Map.groupBy(data, (row) => row.tenant);
  }
  return useLoad(`spend/${tenant}`, read, SLOW_POLL_MS);
}

/** A dash where nothing has been read, or where no call had a price. */
export function costOf(
  spend: Map<string, BilledRow[]> | undefined,
  tenant: string,
  counts = (_: BilledRow) => true,
): string {
  const rows = (spend?.get(tenant) ?? []).filter(counts);
  return dollars(spend && rows.length === 0 ? 0 : totalOf(rows).usd);
}

export const isToday = ({ day }: BilledRow): boolean => day === dayOf(0);
export const isOperators = ({ payer }: BilledRow): boolean => payer === "operator";
