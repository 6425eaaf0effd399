import type { Address } from "../../actor/address.ts";
import { audit } from "../../actor/audit.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { HEADER_WITH_USERS } from "../../api/export.ts";
import { type Ask, line, objectLines } from "../../http/transfer/export.ts";
import { type Exported, exportingUser } from "../../objects/tenant/hooks.ts";
import { currentUser } from "../../objects/tenant/users.ts";
import { objectsOf } from "./directory.ts";

export interface Holdings {
  addresses: Address[];
  exported: Exported[];
}

export const beginExport = defineCall<{ id: string }, Holdings>("erasure.export");

/** One user's data, in the format of a tenant's export. */
export async function* exportUser(ask: Ask, header: object, holdings: Holdings): AsyncGenerator<string> {
  yield line({ ...HEADER_WITH_USERS, ...header });
  for (const address of holdings.addresses) yield* objectLines(ask, address);
  for (const { name, records } of holdings.exported) {
    for (const record of records) yield line({ type: "record", name, record });
  }
  yield line({ type: "end" });
}

export const exportHandlers: Handlers = [
  beginExport.handle((tenant, { id }, by) => {
    tenant.db.transact(() => audit(tenant, by, "user.exported", id));
    return {
      addresses: objectsOf(tenant, currentUser(tenant, id)),
      exported: tenant.emit(exportingUser, { user: id }),
    };
  }),
];
