import type { Actor } from "../../actor/actor.ts";
import { REGISTRY, siteOf, tenantName } from "../../actor/address.ts";
import { audit } from "../../actor/audit.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Caller } from "../../api/audit.ts";
import type { Saved } from "../../api/config.ts";
import type { OperatorSettings, TenantSummary } from "../../api/tenants.ts";
import { Refusal } from "../../refusal.ts";
import { currentVersion, parseConfig, storeConfig } from "./config-versions.ts";
import { assertGrantable } from "./grants.ts";
import { type NewKey, storeKey } from "./keys.ts";
import { recordDeed } from "./protocol.ts";
import { liveRecord, revise, tenantRecord } from "./record.ts";
import { report, summaryOf } from "./report.ts";
import { sealSecrets, storeSecrets } from "./secrets.ts";
import { assertNoSignpost, referOnward } from "./signpost.ts";

export interface Setup {
  /** Refuse if the tenant exists. */
  isNew: boolean;
  terms: OperatorSettings;
  config?: string;
  secrets?: Record<string, string>;
  key?: NewKey;
}

/** Makes the tenant or changes it, wholly or not at all. */
export const setUpTenant = defineCall<Setup, Saved>("tenant.setUp");
/** Refuses what `setUpTenant` would refuse of the terms, the config and the secrets, and stores nothing. */
export const checkSetup = defineCall<Omit<Setup, "isNew">, void>("tenant.checkSetup");
export const describeTenant = defineCall<void, TenantSummary>("tenant.describe");

export function newUid(actor: Actor): string {
  return `${siteOf(actor.self.tenant)}.${actor.host.uuid().replaceAll("-", "").slice(-16)}`;
}

function assertAvailable(actor: Actor, isNew: boolean): void {
  const state = actor.db.get(tenantRecord)?.state;
  const id = tenantName(actor.self.tenant);
  if (state === "deleting") throw new Refusal(409, "deleting", `The tenant "${id}" is still being deleted.`, 1);
  if (state && isNew) throw new Refusal(409, "exists", `The tenant "${id}" exists already.`);
}

/** The terms that differ from those before, if any do. */
function changedTerms(before: OperatorSettings, { quotas, ...terms }: OperatorSettings): object | undefined {
  const was: Record<string, unknown> = { ...before, ...before.quotas };
  const changed = Object.entries({ ...terms, ...quotas }).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(was[name]),
  );
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

async function prepare(actor: Actor, uid: string, { terms, config, secrets }: Omit<Setup, "isNew">) {
  if (terms.providers) assertGrantable(actor.host.env, { ...actor.db.get(tenantRecord), ...terms });
  const loaded = config === undefined ? undefined : parseConfig(actor, config);
  return { loaded, secrets: await sealSecrets(actor, uid, { ...secrets, ...loaded?.secrets }) };
}

async function setUp(actor: Actor, setup: Setup, by?: Caller): Promise<Saved> {
  const { db, host, incarnation } = actor;
  assertAvailable(actor, setup.isNew);
  const before = db.get(tenantRecord);
  const uid = before ? actor.self.tenant : newUid(actor);
  const { loaded, secrets } = await prepare(actor, uid, setup);
  // Another request made or deleted the tenant meanwhile.
  if (actor.incarnation !== incarnation) return setUp(actor, setup, by);
  assertNoSignpost(actor);
  if (!before) await actor.erase(uid);

  const saved = db.transact(() => {
    if (!before) db.set(tenantRecord, { createdAt: host.now(), revision: 0, state: "active" });
    revise(actor, { ...setup.terms, quotas: { ...liveRecord(actor).quotas, ...setup.terms.quotas } });
    const changes = changedTerms(before ?? {}, setup.terms);
    if (!before || changes) audit(actor, by, before ? "tenant.changed" : "tenant.created", tenantName(uid), changes);
    storeSecrets(actor, secrets, by);
    if (setup.key) storeKey(actor, setup.key, by);
    const result = loaded ? storeConfig(actor, loaded, by) : { version: currentVersion(actor), warnings: [] };
    report(actor);
    return result;
  });
  actor.log("info", before ? "tenant.changed" : "tenant.created");
  await actor.sender.drained(REGISTRY);
  return saved;
}

export const lifecycleHandlers: Handlers = [
  setUpTenant.handle(setUp),
  checkSetup.handle(async (actor, setup) => void (await prepare(actor, actor.self.tenant, setup))),
  describeTenant.handle((actor) => {
    referOnward(actor);
    return summaryOf(actor);
  }),
  recordDeed.handle((actor, { action, target, details }, by) => {
    liveRecord(actor);
    actor.db.transact(() => audit(actor, by, action, target, details));
  }),
];
