import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { Page, Paging } from "../../api/pages.ts";
import type { TenantSummary } from "../../api/tenants.ts";
import type { BilledRow, UsageFilter } from "../../api/usage.ts";

export interface Report {
  uid: string;
  summary: TenantSummary;
  /** Whether a task is unended or undelivered. Only such tenants are asked for their stuck ones. */
  hasOpenTasks: boolean;
  usage: Omit<BilledRow, "tenant">[];
  deleted: boolean;
  /** Its `http.allowedOrigins`. */
  origins?: string[];
}

export const tenantReported = defineMessage<Report>("registry.reported");
export const hasTenant = defineCall<string, boolean>("registry.has");
export const isOriginListed = defineCall<string, boolean>("registry.origin");
export const listTenants = defineCall<Paging & { withOpenTasks?: true }, Page<TenantSummary>>("registry.tenants");
export const listBilled = defineCall<UsageFilter & { tenant?: string }, Page<BilledRow>>("registry.usage");

/** The columns of a usage table, summed. The tenant's table and the registry's have the same ones. */
export const USAGE_SUMS = `sum(calls) AS calls, sum(input) AS input, sum(output) AS output, sum(cache_read) AS cacheRead,
  sum(cache_write) AS cacheWrite, round(sum(usd), 9) AS usd`;
