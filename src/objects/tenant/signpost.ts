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

/** Asked of a bare name, it gives the site of the `Tenant` object. With a jurisdiction, it first binds a free name to that. */
export const locateTenant = defineCall<Jurisdiction | undefined, string>("tenant.locate");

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
  locateTenant.handle((actor, wanted) => {
    const known = actor.db.get(signpost);
    if (wanted && wanted !== known) {
      if (known || actor.db.get(tenantRecord)) throw fixed(actor, known);
      actor.db.set(signpost, wanted);
    }
    return siteIn(tenantName(actor.self.tenant), wanted ?? known);
  }),
];
