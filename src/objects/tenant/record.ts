import type { Actor } from "../../actor/actor.ts";
import { tenantName } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import type { OperatorSettings } from "../../api/tenants.ts";
import type { Quotas } from "../../config/snapshot.ts";
import { GONE, Refusal } from "../../refusal.ts";

export interface TenantRecord extends OperatorSettings {
  createdAt: number;
  revision: number;
  state: "active" | "suspended" | "deleting";
}

export const DEFAULT_QUOTAS: Quotas = {
  maxConcurrent: 32,
  requestsPerMinute: 600,
  storedBytes: 2_000_000_000,
  runSteps: 500,
  runSeconds: 4 * 3600,
  workflowAgents: 100_000,
};

export const LOCAL_QUOTAS: Quotas = {
  maxConcurrent: 10_000,
  requestsPerMinute: 1_000_000,
  storedBytes: 100_000_000_000,
  runSteps: 2000,
  runSeconds: 24 * 3600,
  workflowAgents: 100_000,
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
