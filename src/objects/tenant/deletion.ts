import type { Actor } from "../../actor/actor.ts";
import { type Address, REGISTRY, tenantName } from "../../actor/address.ts";
import { audit } from "../../actor/audit.ts";
import { type Call, type Delivery, defineCall, defineCourier, type Handlers } from "../../actor/handlers.ts";
import { eraseObject } from "../../actor/maintenance.ts";
import { listSenders } from "../../actor/receive.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { withTimeout } from "../../actor/time.ts";
import { isGone } from "../../refusal.ts";
import { newUid } from "./lifecycle.ts";
import { existingRecord, revise, tenantRecord } from "./record.ts";
import { report } from "./report.ts";

const QUEUE = "deletion";
const PAGE_OBJECTS = 50;
/** How long the request waits. The deletion of a larger tenant goes on without it. */
const WAIT_MS = 10_000;

export const deleteTenant = defineCall<void, "deleted" | "deleting">("tenant.delete");
/** The outbox keeps the place, so the deletion goes on after a restart. */
const erasePage = defineCourier<{ after: string }>("tenant.erasePage");

/** An object that answers "gone" has erased itself. */
export async function eraseWith(actor: Actor, address: Address, call: Call<void, void>): Promise<void> {
  await actor.ask(address, call, undefined).catch((error: unknown) => {
    if (!isGone(error)) throw error;
  });
}

/** The tenant's own store goes last, once the registry has its final usage. */
async function eraseSelf(actor: Actor): Promise<Delivery> {
  report(actor, { deleted: true });
  await actor.sender.drained(REGISTRY);
  actor.sender.removeAcked();
  if (actor.sender.outbox.destinations().includes(REGISTRY)) return { retry: true };
  actor.log("info", "tenant.deleted");
  await actor.erase(newUid(actor));
  // A call that is still under way must not write into the next tenant of this name.
  actor.retire();
  return { retry: false };
}

export const deletionHandlers: Handlers = [
  deleteTenant.handle(async (actor, _, by) => {
    if (existingRecord(actor).state !== "deleting") {
      actor.db.transact(() => {
        revise(actor, { state: "deleting" });
        audit(actor, by, "tenant.deleted", tenantName(actor.self.tenant));
        report(actor);
        actor.post(QUEUE, erasePage, { after: "" });
      });
    }
    await withTimeout(actor.host, WAIT_MS, () => actor.sender.drained(OUTSIDE + QUEUE)).catch(() => {});
    return actor.db.get(tenantRecord)?.state === "deleting" ? "deleting" : "deleted";
  }),

  erasePage.handle(async (actor, { after }) => {
    const addresses = listSenders(actor, after, PAGE_OBJECTS);
    const last = addresses.at(-1);
    if (last === undefined) return eraseSelf(actor);
    await Promise.all(addresses.filter((it) => it !== REGISTRY).map((it) => eraseWith(actor, it, eraseObject)));
    return { retry: false, record: () => actor.post(QUEUE, erasePage, { after: last }) };
  }),
];
