import type { Actor } from "../../actor/actor.ts";
import { REGISTRY, sessionAddress, tenantName } from "../../actor/address.ts";
import { audit } from "../../actor/audit.ts";
import { defineCell } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { SessionRecord } from "../../api/records.ts";
import type { TenantSummary } from "../../api/tenants.ts";
import { settingsChanged } from "./hooks.ts";
import { type SessionName, tenantResumed } from "./protocol.ts";
import { existingRecord, liveRecord, revise } from "./record.ts";
import { report, summaryOf } from "./report.ts";
import { busySessions } from "./session-directory.ts";
import { addressOfUser } from "./users.ts";

const resumedAtMs = defineCell<number>("resumedAt");
/** Longer than a session's view of its tenant and the directory's view of the session can lag together. */
const LAG_MS = 60_000;

export const setSuspended = defineCall<boolean, TenantSummary>("tenant.suspend");

function resume(actor: Actor, { user, key }: SessionName): void {
  actor.send(addressOfUser(actor, user, sessionAddress(key)), tenantResumed, undefined);
}

function resumeSessions(actor: Actor): void {
  actor.db.set(resumedAtMs, actor.host.now());
  for (const session of busySessions(actor)) resume(actor, session);
}

/** The directory may have shown a session as idle at the resumption, when it had just paused. */
export function resumeIfMissed(actor: Actor, session: SessionRecord): void {
  const mayHavePaused = session.state === "waiting" && session.updatedAt < (actor.db.get(resumedAtMs) ?? 0) + LAG_MS;
  if (mayHavePaused && liveRecord(actor).state === "active") resume(actor, session);
}

export const suspensionHandlers: Handlers = [
  setSuspended.handle(async (actor, suspended, by) => {
    // To resume an active tenant is no repeat: it wakes the work that a refused config has paused.
    const isRepeat = existingRecord(actor).state === "suspended" && suspended;
    actor.db.transact(() => {
      revise(actor, { state: suspended ? "suspended" : "active" });
      if (!isRepeat) audit(actor, by, suspended ? "tenant.suspended" : "tenant.resumed", tenantName(actor.self.tenant));
      if (!suspended) resumeSessions(actor);
      actor.emit(settingsChanged, {});
      report(actor);
    });
    actor.log("info", suspended ? "tenant.suspended" : "tenant.resumed");
    await actor.sender.drained(REGISTRY);
    return summaryOf(actor);
  }),
];
