import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import { tenantName } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import { quotasSchema } from "../../api/tenants.ts";
import type { Quotas } from "../../config/snapshot.ts";
import { limits } from "../../limits/index.ts";
import { GONE, Refusal } from "../../refusal.ts";

/** No `_`, which ends the name in a key, and no `.`, which ends it in the internal id. */
export const TENANT_ID = new RegExp(`^[a-z0-9][a-z0-9-]{0,${limits.tenantIdChars - 1}}$`);

/** What only the operator sets. */
export const operatorSettingsSchema = z.object({
  quotas: quotasSchema.partial().optional().describe("Those that are left out stay as they are"),
  providers: z.array(z.string().max(200)).max(100).optional().describe("Which of COVEY_PROVIDERS the tenant may use"),
  dailyCapUsd: z.number().min(0).optional().describe("What those may cost in one UTC day"),
  allowPrivateUrls: z.boolean().optional().describe("Whether URLs in the config may name private addresses"),
});
export type OperatorSettings = z.infer<typeof operatorSettingsSchema>;

export interface TenantRecord extends OperatorSettings {
  createdAt: number;
  revision: number;
  state: "active" | "suspended" | "deleting";
}

const DEFAULT_QUOTAS: Quotas = {
  maxConcurrent: 32,
  requestsPerMinute: 600,
  storedBytes: 2_000_000_000,
  runSteps: 500,
  runSeconds: 4 * 3600,
};

const LOCAL_QUOTAS: Quotas = {
  maxConcurrent: 10_000,
  requestsPerMinute: 1_000_000,
  storedBytes: 100_000_000_000,
  runSteps: 2000,
  runSeconds: 24 * 3600,
};

export const tenantRecord = defineCell<TenantRecord>("tenant");

/** For the operator, who also sees a tenant that is being deleted. */
export function existingRecord(actor: Actor): TenantRecord {
  const record = actor.db.get(tenantRecord);
  if (!record) throw new Refusal(404, "not_found", `There is no tenant "${tenantName(actor.self.tenant)}".`);
  return record;
}

/** Throws "gone" for a tenant that was never made, or is being deleted. */
export function liveRecord(actor: Actor): TenantRecord {
  const record = actor.db.get(tenantRecord);
  if (!record || record.state === "deleting") throw GONE;
  return record;
}

/** Every change to what the snapshot or the keys hold goes through here, so that caches see a new revision. */
export function revise(actor: Actor, changes: Partial<TenantRecord> = {}): void {
  const record = liveRecord(actor);
  actor.db.set(tenantRecord, { ...record, ...changes, revision: record.revision + 1 });
}

export function isLocal(actor: Actor): boolean {
  return actor.host.env.COVEY_DEV === "true";
}

export function quotasOf(actor: Actor): Quotas {
  return { ...(isLocal(actor) ? LOCAL_QUOTAS : DEFAULT_QUOTAS), ...actor.db.get(tenantRecord)?.quotas };
}
