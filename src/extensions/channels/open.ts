import type { Host, Network } from "../../actor/host.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { adapterFor, requireAccount } from "./accounts.ts";
import type { ChatAdapter } from "./adapter.ts";
import type { TimedTransport } from "./service.ts";

type Clock = Pick<Network, "now"> & Partial<Pick<Host, "after">>;

export function transportFor(clock: Clock, tenant: TenantSnapshot): TimedTransport {
  return {
    fetch: guardedFetch({ allowPrivate: tenant.allowPrivateUrls }),
    now: () => clock.now(),
    after: clock.after?.bind(clock),
  };
}

/** The adapter of one of the tenant's bots. It throws a `Refusal` if the config has no such bot. */
export async function openChannel(
  clock: Clock,
  tenant: TenantSnapshot,
  where: { channel: string; accountId?: string },
): Promise<ChatAdapter> {
  return adapterFor(requireAccount(tenant.config, where), tenant, transportFor(clock, tenant));
}
