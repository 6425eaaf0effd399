import type { Actor } from "../../actor/actor.ts";
import { REGISTRY, tenantName } from "../../actor/address.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import { defineCall, defineMessage, type Handlers } from "../../actor/handlers.ts";
import { loadableConfig } from "../../objects/tenant/access.ts";
import { type Cap, capsOf } from "../../objects/tenant/caps.ts";
import { reporting } from "../../objects/tenant/hooks.ts";
import { openTasks } from "../../objects/tenant/task-directory.ts";
import { type ModelCounts, modelCounts, outcomeCounts } from "./counts.ts";

/** What a tenant last said of itself. It holds times and not ages, so it stays true while the tenant sleeps. */
export interface Health {
  unended: { state: string; waitingOn: string; count: number; oldestProgressAtMs: number }[];
  undelivered: number;
  outcomes: Record<string, number>;
  models: ModelCounts[];
  caps: Cap[];
}

/** Without `health`, the tenant has been deleted. */
const healthReported = defineMessage<{ id: string; health?: Health }>("metrics.reported");
export const readHealth = defineCall<string[], (Health | undefined)[]>("metrics.read");
const healthCell = (id: string): Cell<Health> => defineCell(`metrics/${id}`);

function healthOf(tenant: Actor): Health {
  const open = openTasks(tenant);
  const unended = open.filter(({ state }) => state !== "ended");
  const groups = Map.groupBy(unended, ({ state, waitingOn }) => `${state} ${waitingOn ?? ""}`);
  return {
    unended: Array.from(groups, ([key, tasks]) => {
      const [state = "", waitingOn = ""] = key.split(" ");
      const oldestProgressAtMs = tasks.reduce((oldest, task) => Math.min(oldest, task.lastProgressAt), Infinity);
      return { state, waitingOn, count: tasks.length, oldestProgressAtMs };
    }),
    undelivered: open.length - unended.length,
    outcomes: tenant.db.get(outcomeCounts) ?? {},
    models: tenant.db.get(modelCounts) ?? [],
    caps: capsOf(tenant, loadableConfig(tenant).config),
  };
}

export const reportingHealth: Handlers = [
  reporting.handle((tenant, { deleted }) => {
    const id = tenantName(tenant.self.tenant);
    tenant.send(REGISTRY, healthReported, { id, health: deleted ? undefined : healthOf(tenant) });
  }),
];

export const keeping: Handlers = [
  healthReported.handle(({ db }, { id, health }) => db.set(healthCell(id), health)),
  readHealth.handle(({ db }, ids) => ids.map((id) => db.get(healthCell(id)))),
];
