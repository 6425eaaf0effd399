import type { Finding as ReportedFinding } from "../api/doctor.ts";
import { messageOf } from "../refusal.ts";
import type { Actor } from "./actor.ts";
import { type Address, TENANT } from "./address.ts";
import { audit } from "./audit.ts";
import { defineCell } from "./db.ts";
import { defineCall, defineHook, defineMessage, type Handlers } from "./handlers.ts";
import { listSetAside, replaySetAside } from "./set-aside.ts";

type Finding = Omit<ReportedFinding, "sessionKey">;

export interface Checkup {
  address: Address;
  timers: { name: string; key: string; dueAtMs: number }[];
  /** Destinations that messages wait for. */
  outbox: string[];
  /** Work under way, such as a run or a lease. */
  busy: string[];
  findings: Finding[];
}

/** Reports what an object has pending and what is wrong with it, and mends that if asked. */
export const checkup = defineCall<{ fix: boolean }, Checkup>("checkup");
export const checking = defineHook<{ fix: boolean; busy: string[]; findings: Finding[] }>("checking");
export const eraseObject = defineCall<void, void>("erase");
/** Erases the object but leaves no tombstone. A tombstone would tell the next caller that the whole tenant is gone. */
export const emptyObject = defineCall<void, void>("empty");

/**
 * Deleting a tenant erases every object that has sent it a message. An object that has nothing else to send sends this
 * one, so that it is erased too. The name "enrolled" is stored, so it stays.
 */
const registered = defineMessage<void>("enrolled");
const isRegistered = defineCell<true>("enrolled");

export function registerWithTenant(actor: Actor): void {
  if (actor.db.get(isRegistered)) return;
  actor.db.transact(() => {
    actor.db.set(isRegistered, true);
    actor.send(TENANT, registered, undefined);
  });
}

function retrySetAside(actor: Actor, fix: boolean): Finding[] {
  return listSetAside(actor).map(({ id, slot, error }) => {
    try {
      if (fix) replaySetAside(actor, id);
      return { problem: `${slot} was set aside: ${error}`, fixed: fix };
    } catch (again) {
      return { problem: `${slot} was set aside, and still fails: ${messageOf(again)}`, fixed: false };
    }
  });
}

/** Every object has these handlers. */
export const maintenance: Handlers = [
  eraseObject.handle((actor) => actor.erase()),
  emptyObject.handle((actor) => actor.erase(actor.self.tenant)),
  registered.handle(() => {}),
  checkup.handle((actor, { fix }, by) => {
    const report = { fix, busy: [], findings: retrySetAside(actor, fix) };
    actor.db.transact(() => {
      actor.emit(checking, report);
      const fixed = report.findings.filter((finding) => finding.fixed).length;
      if (fixed > 0) audit(actor, by, "doctor.mended", actor.self.address, { fixed });
    });
    actor.sender.removeAcked();
    const { busy, findings } = report;
    const outbox = actor.sender.outbox.destinations();
    return { address: actor.self.address, timers: actor.timers.list(), outbox, busy, findings };
  }),
];
