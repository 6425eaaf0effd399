import type { Actor } from "../../actor/actor.ts";
import { tenantName } from "../../actor/address.ts";
import { readTenant } from "../../actor/configured-actor.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import type { Config } from "../../config/schema.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { Refusal } from "../../refusal.ts";
import { whyCapped } from "./caps.ts";
import { configOf, parseConfig } from "./config-versions.ts";
import { grantedProviders } from "./grants.ts";
import { keyIdsOf, keysByHash } from "./keys.ts";
import { Meter } from "./meter.ts";
import { promptFilesOf } from "./prompt-files.ts";
import { isLocal, liveRecord, quotasOf } from "./record.ts";
import { openSecrets } from "./secrets.ts";
import { referOnward } from "./signpost.ts";
import { whyFull } from "./stored-bytes.ts";

type QuotaStatus = Pick<TenantSnapshot, "capped" | "full">;

/** What the Worker needs to serve a tenant's requests. */
export interface Access {
  snapshot: TenantSnapshot;
  keys: ReturnType<typeof keysByHash>;
}

/** The Worker says what it has and how many requests it has let in. It gets `access` only if that has changed. */
export const readAccess = defineCall<
  { has?: { uid: string; revision: number }; requests: number },
  { access?: Access; quotaStatus: QuotaStatus; recentRequests: number }
>("tenant.access");

const memory = defineMemory((): { meter: Meter; snapshot?: TenantSnapshot } => ({ meter: new Meter() }));

/** A stored config that a newer Covey refuses pauses the work, and leaves the API open so that it can be replaced. */
export function loadableConfig(actor: Actor): { config: Config; suspended?: true; full?: string } {
  try {
    return { config: configOf(actor) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      config: parseConfig(actor, "{}").config,
      suspended: true,
      full: `The stored config must be replaced. ${error.message}`,
    };
  }
}

async function buildSnapshot(actor: Actor): Promise<TenantSnapshot> {
  const record = liveRecord(actor);
  const uid = actor.self.tenant;
  // All is read before the first await, so that it belongs to this revision.
  const contents = {
    uid,
    id: tenantName(uid),
    revision: record.revision,
    keyIds: keyIdsOf(actor),
    files: promptFilesOf(actor),
    quotas: quotasOf(actor),
    suspended: record.state === "suspended",
    allowPrivateUrls: record.allowPrivateUrls ?? isLocal(actor),
    granted: grantedProviders(actor.host.env, record.providers),
    capped: {},
    ...loadableConfig(actor),
    secrets: (await openSecrets(actor)).values,
  };
  return { ...contents, chars: JSON.stringify(contents).length };
}

/** The tenant as it is now, for the code that runs in the `Tenant` object itself. */
export async function snapshotOf(actor: Actor): Promise<TenantSnapshot> {
  for (;;) {
    const held = memory(actor);
    const { snapshot } = held;
    if (snapshot?.revision === liveRecord(actor).revision) {
      return { ...snapshot, capped: whyCapped(actor, snapshot.config), full: snapshot.full ?? whyFull(actor) };
    }
    held.snapshot = await buildSnapshot(actor);
  }
}

export const accessHandlers: Handlers = [
  readTenant.handle(async (actor, { revision }) => {
    const snapshot = await snapshotOf(actor);
    return revision === snapshot.revision ? { capped: snapshot.capped, full: snapshot.full } : snapshot;
  }),
  readAccess.handle(async (actor, { has, requests }) => {
    referOnward(actor);
    const snapshot = await snapshotOf(actor);
    const { uid, revision, capped, full, quotas } = snapshot;
    const isKnown = has?.uid === uid && has.revision === revision;
    return {
      access: isKnown ? undefined : { snapshot, keys: keysByHash(actor) },
      quotaStatus: { capped, full },
      recentRequests: memory(actor).meter.add(
        has?.uid === uid ? requests : 0,
        quotas.requestsPerMinute,
        actor.host.now(),
      ),
    };
  }),
];
