import type { Actor } from "../../../actor/actor.ts";
import type { Address } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { checking } from "../../../actor/maintenance.ts";
import { settingsChanged } from "../../../objects/tenant/hooks.ts";
import { accountsOf } from "../accounts.ts";
import { gatewayAddress, gatewayHalted, reviewGateway } from "./gateway.ts";

/** The accounts whose Gateway is turned on. */
const wanted = defineCell<string[]>("discord.gateways");
const halted = defineCell<[gateway: Address, error: string][]>("discord.halted");

function tell(tenant: Actor, accountIds: string[]): void {
  for (const id of new Set(accountIds)) tenant.send(gatewayAddress(id), reviewGateway, undefined);
}

/** The `Tenant` object tells the Gateways of each change that may start or stop them, and the doctor of their errors. */
export const gatewayWaking: Handlers = [
  settingsChanged.handle((tenant, { config }) => {
    const before = tenant.db.get(wanted) ?? [];
    if (!config) return tell(tenant, before);
    const ids = accountsOf(config, "discord").flatMap(({ id, settings }) => (settings.gateway ? [id] : []));
    tell(tenant, [...ids, ...before]);
    tenant.db.set(wanted, ids.length > 0 ? ids : undefined);
  }),

  gatewayHalted.handle((tenant, { error }, from) => {
    const others = (tenant.db.get(halted) ?? []).filter(([gateway]) => gateway !== from);
    tenant.db.set(halted, error ? [...others, [from, error]] : others);
  }),
  checking.handle((tenant, { fix, findings }) => {
    for (const [gateway, error] of tenant.db.get(halted) ?? []) {
      findings.push({ problem: `The Discord Gateway has stopped. ${error}`, fixed: false });
      if (fix) tenant.send(gateway, reviewGateway, undefined);
    }
  }),
];
