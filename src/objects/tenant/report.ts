import type { Actor } from "../../actor/actor.ts";
import { jurisdictionOf, REGISTRY, tenantName } from "../../actor/address.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import type { TenantSummary } from "../../api/tenants.ts";
import { allowedOrigins } from "../../config/origins.ts";
import { limits } from "../../limits/index.ts";
import { tenantReported } from "../registry/protocol.ts";
import { loadableConfig } from "./access.ts";
import { currentVersion } from "./config-versions.ts";
import { reporting } from "./hooks.ts";
import { existingRecord, isLocal, quotasOf } from "./record.ts";
import { storedBytes } from "./stored-bytes.ts";
import { hasOpenTasks } from "./task-directory.ts";
import { takeUnreportedUsage } from "./usage.ts";

const reportDue = defineTimer("tenant.report");

export function summaryOf(actor: Actor): TenantSummary {
  const id = tenantName(actor.self.tenant);
  const {
    state,
    createdAt,
    providers = [],
    dailyCapUsd,
    monthlyCapUsd,
    allowPrivateUrls = isLocal(actor),
  } = existingRecord(actor);
  const terms = {
    quotas: quotasOf(actor),
    providers,
    dailyCapUsd,
    monthlyCapUsd,
    allowPrivateUrls,
    jurisdiction: jurisdictionOf(actor.self.tenant),
  };
  return { id, state, createdAt, version: currentVersion(actor), storedBytes: storedBytes(actor), ...terms };
}

export function report(actor: Actor, { deleted = false } = {}): void {
  actor.db.transact(() => {
    const usage = takeUnreportedUsage(actor);
    actor.send(REGISTRY, tenantReported, {
      uid: actor.self.tenant,
      summary: summaryOf(actor),
      hasOpenTasks: hasOpenTasks(actor),
      usage,
      deleted,
      origins: deleted ? [] : allowedOrigins(loadableConfig(actor).config),
    });
    actor.emit(reporting, { deleted });
    actor.timers.clear(reportDue);
  });
}

/** One registry serves every tenant, so changes in usage are batched into one delayed message. */
export function reportSoon(actor: Actor): void {
  actor.timers.setBy(reportDue, actor.host.now() + limits.usageReportMs);
}

export const reportHandlers: Handlers = [reportDue.handle((actor) => report(actor))];
