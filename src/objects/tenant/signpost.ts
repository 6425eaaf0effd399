import type { Actor } from "../../actor/actor.ts";
import { siteIn, tenantName } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Jurisdiction } from "../../api/tenants.ts";
import { Refusal } from "../../refusal.ts";
import { tenantRecord } from "./record.ts";

// A key holds only its tenant's name. For a tenant in a jurisdiction, the object of the bare name is a signpost, and
// stores nothing else. It is written once and never taken down, so two requests cannot make one name in two places.

const signpost = defineCell<Jurisdiction>("signpost");

/** Binds a free name to a jurisdiction. */
export const bindName = defineCall<Jurisdiction, void>("tenant.bindName");

const MOVED = "moved";

/** A signpost answers a read with a refusal that names the tenant's site, so other tenants pay no call for this. */
export function referOnward(actor: Actor): void {
  const jurisdiction = actor.db.get(signpost);
  if (jurisdiction) throw new Refusal(409, MOVED, siteIn(tenantName(actor.self.tenant), jurisdiction));
}

export function referredTo(error: unknown): string | undefined {
  return error instanceof Refusal && error.type === MOVED ? error.message : undefined;
}

function fixed(actor: Actor, where: Jurisdiction | undefined): Refusal {
  const place = where ? `to the jurisdiction ${where}` : "to no jurisdiction";
  return new Refusal(
    409,
    "jurisdiction_fixed",
    `The id "${tenantName(actor.self.tenant)}" belongs ${place}, and that cannot change.`,
  );
}

export function assertNoSignpost(actor: Actor): void {
  const jurisdiction = actor.db.get(signpost);
  if (jurisdiction) throw fixed(actor, jurisdiction);
}

export const signpostHandlers: Handlers = [
  bindName.handle((actor, wanted) => {
    const known = actor.db.get(signpost);
    if (wanted === known) return;
    if (known || actor.db.get(tenantRecord)) throw fixed(actor, known);
    actor.db.set(signpost, wanted);
  }),
];
