import type { Network } from "../../actor/host.ts";
import type { Transport } from "../../api/adapter.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { adapterFor, requireAccount } from "./accounts.ts";
import type { ChatAdapter } from "./adapter.ts";

export function transportFor(clock: Pick<Network, "now">, tenant: TenantSnapshot): Transport {
  return { fetch: guardedFetch({ allowPrivate: tenant.allowPrivateUrls }), now: () => clock.now() };
}

/** The adapter of one of the tenant's bots. It throws a `Refusal` if the config has no such bot. */
export async function openChannel(
  clock: Pick<Network, "now">,
  tenant: TenantSnapshot,
  where: { channel: string; accountId?: string },
): Promise<ChatAdapter> {
  return adapterFor(requireAccount(tenant.config, where), tenant, transportFor(clock, tenant));
}
