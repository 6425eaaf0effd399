import type { Config } from "../config/schema.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { limits } from "../limits/index.ts";
import { isGone } from "../refusal.ts";
import { Actor } from "./actor.ts";
import { TENANT } from "./address.ts";
import { ask } from "./ask.ts";
import { defineCall } from "./handlers.ts";
import type { Network } from "./host.ts";
import { defineCache } from "./shared-cache.ts";

/** Reads the tenant's snapshot. If `revision` is still current, the answer has only the parts that follow usage. */
export const readTenant = defineCall<{ revision: number }, TenantSnapshot | Pick<TenantSnapshot, "capped" | "full">>(
  "tenant.read",
);

interface Cached {
  snapshot: TenantSnapshot;
  readAtMs: number;
}

const cacheOf = defineCache<Cached>("tenants");

/** Puts a snapshot that has just been read into the isolate's cache. */
export function rememberTenant(network: Network, snapshot: TenantSnapshot, readAtMs: number): void {
  const cache = cacheOf(network);
  if ((cache.get(snapshot.uid)?.snapshot.revision ?? 0) > snapshot.revision) return;
  cache.set(snapshot.uid, { snapshot, readAtMs }, snapshot.chars);
}

/** The tenant's snapshot. The cached one is used if it is under `tenantCacheMs` old and not older than `revision`. */
export async function loadTenant(network: Network, uid: string, revision = 0, hops = 0): Promise<TenantSnapshot> {
  const nowMs = network.now();
  const { snapshot: known, readAtMs = 0 } = cacheOf(network).get(uid) ?? {};
  if (known && known.revision >= revision && nowMs - readAtMs < limits.tenantCacheMs) return known;
  const has = { revision: known?.revision ?? 0 };
  const read = await ask(network, { tenant: uid, address: TENANT }, readTenant, has, 0, hops);
  const snapshot = "uid" in read ? read : { ...(known as TenantSnapshot), capped: read.capped, full: read.full };
  rememberTenant(network, snapshot, nowMs);
  return snapshot;
}

/** An object that works under its tenant's config, which it has at hand in every handler. */
export class ConfiguredActor extends Actor {
  #tenant: TenantSnapshot | undefined;

  get tenant(): TenantSnapshot {
    if (!this.#tenant) throw new Error("The tenant has not been loaded yet");
    return this.#tenant;
  }

  get config(): Config {
    return this.tenant.config;
  }

  override get revision(): number {
    return this.#tenant?.revision ?? 0;
  }

  override async prepare(revision: number): Promise<void> {
    try {
      const loaded = await loadTenant(this.host, this.self.tenant, revision, this.chain.hops + 1);
      if (loaded.revision >= this.revision) this.#tenant = loaded;
    } catch (error) {
      if (isGone(error) && this.incarnation > 0) await this.erase();
      // A stop must get through even while the `Tenant` object cannot be reached.
      if (isGone(error) || !this.#tenant) throw error;
    }
  }
}
