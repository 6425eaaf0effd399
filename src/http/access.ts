import { REGISTRY, siteOf, TENANT, tenantName } from "../actor/address.ts";
import { ask } from "../actor/ask.ts";
import { rememberTenant } from "../actor/configured-actor.ts";
import type { Call } from "../actor/handlers.ts";
import type { Network } from "../actor/host.ts";
import { defineCache } from "../actor/shared-cache.ts";
import type { Deed } from "../api/audit.ts";
import { TENANT_ID } from "../api/tenants.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { isOneMachine } from "../env.ts";
import { limits } from "../limits/index.ts";
import { hasTenant } from "../objects/registry/protocol.ts";
import { type Access, readAccess } from "../objects/tenant/access.ts";
import { describeTenant } from "../objects/tenant/lifecycle.ts";
import { Meter } from "../objects/tenant/meter.ts";
import { recordDeed } from "../objects/tenant/protocol.ts";
import { referredTo } from "../objects/tenant/signpost.ts";
import { isGone, Refusal } from "../refusal.ts";
import { type AppContext, callerOf } from "./context.ts";

/** What this isolate knows of a tenant, so that a request needs no call to it. */
interface Known {
  access: Access;
  readAtMs: number;
}

/** It is small, and kept apart, so that a large tenant pushes no count out of the cache. */
interface Counts {
  uid: string;
  meter: Meter;
  /** Requests that the tenant has not been told of. */
  unreported: number;
  /** Counts the changes made through this isolate, so that a read from before one is not kept. */
  changes: number;
}

const knownTenants = defineCache<Known>("access");
const countsOf = defineCache<Counts>("counts");

export function askRegistry<Args, Result>(c: AppContext, call: Call<Args, Result>, args: Args): Promise<Result> {
  return ask(c.var.network, { tenant: "", address: REGISTRY }, call, args);
}

/** On Cloudflare an object that writes nothing is not stored. Locally each gets a file, so a name is looked up first. */
export async function mayExist(c: AppContext, name: string): Promise<boolean> {
  if (knownTenants(c.var.network).get(name)) return true;
  return TENANT_ID.test(name) && (!isOneMachine(c.env) || askRegistry(c, hasTenant, name));
}

/** The site of the `Tenant` object for a name, in whatever state the tenant is. */
export async function locate(network: Network, name: string): Promise<string> {
  try {
    await ask(network, { tenant: name, address: TENANT }, describeTenant, undefined);
    return name;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return referredTo(error) ?? name;
  }
}

export async function findAccess(
  c: AppContext,
  name: string,
  maxAgeMs: number = limits.tenantCacheMs,
): Promise<Access | undefined> {
  const { network } = c.var;
  const known = knownTenants(network).get(name);
  if (known && network.now() - known.readAtMs < maxAgeMs) return known.access;
  if (!(await mayExist(c, name))) return undefined;
  const old = known?.access;
  try {
    return await refresh(network, old ? siteOf(old.snapshot.uid) : name, old).catch((error: unknown) => {
      const site = referredTo(error);
      if (!site) throw error;
      return refresh(network, site, old);
    });
  } catch (error) {
    if (!isGone(error)) throw error;
    knownTenants(network).delete(name);
    return undefined;
  }
}

async function refresh(network: Network, site: string, old: Access | undefined): Promise<Access> {
  const name = tenantName(site);
  const startedAtMs = network.now();
  const counted = countsOf(network).get(name);
  const { unreported: requests = 0, changes = 0 } = counted ?? {};
  if (counted) counted.unreported = 0;
  const has = old && { uid: old.snapshot.uid, revision: old.snapshot.revision };
  const read = await ask(network, { tenant: site, address: TENANT }, readAccess, { has, requests });
  const { keys, snapshot } = (read.access ?? old) as Access;
  const access = { keys, snapshot: { ...snapshot, ...read.quotaStatus } };

  const { uid, quotas, chars } = snapshot;
  const counts = countsOf(network).get(name) ?? { uid, meter: new Meter(), unreported: 0, changes };
  if (counts.changes !== changes || (knownTenants(network).get(name)?.readAtMs ?? 0) > startedAtMs) return access;
  if (counts.uid !== uid) Object.assign(counts, { uid, meter: new Meter() });
  counts.meter.raiseTo(read.recentRequests, quotas.requestsPerMinute, network.now());
  countsOf(network).set(name, counts, 0);
  knownTenants(network).set(name, { access, readAtMs: startedAtMs }, chars);
  rememberTenant(network, access.snapshot, startedAtMs);
  return access;
}

/** Call it after changing a tenant: the next request through this isolate then sees the change. */
export function forgetTenant(c: AppContext, name: string = c.var.tenant.id): void {
  const known = knownTenants(c.var.network).get(name);
  if (known) known.readAtMs = 0;
  const counts = countsOf(c.var.network).get(name);
  if (counts) counts.changes++;
}

/** Makes a call that changes a tenant, and lets the objects of this isolate see the change at once too. */
export async function changeTenant<Args, Result>(
  c: AppContext,
  call: Call<Args, Result>,
  args: Args,
  tenant: string = c.var.tenant.uid,
): Promise<Result> {
  const result = await ask(c.var.network, { tenant, address: TENANT }, call, args, 0, 0, callerOf(c));
  forgetTenant(c, tenantName(tenant));
  await findAccess(c, tenantName(tenant));
  return result;
}

/** For a request that no one transaction stands for. Await it first, so that nothing is done off the record. */
export function auditRequest(c: AppContext, deed: Deed): Promise<void> {
  return ask(c.var.network, { tenant: c.var.tenant.uid, address: TENANT }, recordDeed, deed, 0, 0, callerOf(c));
}

/** Each isolate counts for itself, and learns the others' counts when it next reads the tenant. */
export function countRequest(network: Network, { id, quotas }: TenantSnapshot): void {
  const counts = countsOf(network).get(id);
  if (!counts) return;
  const waitMs = counts.meter.take(quotas.requestsPerMinute, network.now());
  if (waitMs > 0) {
    const message = `This tenant is over its quota of ${quotas.requestsPerMinute} requests a minute that start work.`;
    throw new Refusal(429, "rate_limited", message, waitMs / 1000);
  }
  counts.unreported++;
}
