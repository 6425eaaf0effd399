import { type Address, forUser, sessionAddress, TENANT } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import type { Call } from "../../actor/handlers.ts";
import type { Network } from "../../actor/host.ts";
import type { Incoming } from "../../api/adapter.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { LogFields } from "../../log.ts";
import { parseCommand } from "../../objects/session/commands/parse.ts";
import { resolveKey } from "../../objects/session/keys.ts";
import { readUserStatus } from "../../objects/tenant/users.ts";
import { checkAccess } from "./access.ts";
import { type Account, cutsMessages } from "./accounts.ts";
import { debounceMs } from "./gather.ts";
import { chatArrived } from "./inbound.ts";
import { checkPairing } from "./pairing.ts";
import { routeMessage, threadKey } from "./routing.ts";
import { userIdOf } from "./users.ts";

/** Where a message comes in: the Worker, or a Gateway connection. */
export interface Ingress {
  network: Network;
  tenant: TenantSnapshot;
  log(event: string, fields: LogFields): void;
  /** Counts a message that is meant for the agent against the tenant's rate, and may throw a `Refusal`. */
  meter?(text: string): void;
}

/** Has the message stored by its session, if the config lets it in. Tells whether it did. */
export async function admit(ingress: Ingress, account: Account, message: Incoming): Promise<boolean> {
  const { network, tenant } = ingress;
  const { place: _, opensThread, quotedFrom, ...content } = message;
  const { sender, text } = content;
  const call = <Args, Result>(address: Address, type: Call<Args, Result>, args: Args) =>
    ask(network, { tenant: tenant.uid, address }, type, args, tenant.revision);
  const where = { channel: account.channel, accountId: account.id };

  const access = checkAccess(tenant.config, account, message);
  if (access.verdict === "denied") {
    const { to, context } = message.place;
    const fields = { ...where, to, spaceId: context.spaceId, sender: sender.id, reason: access.reason };
    if (message.addressed || context.kind === "direct") ingress.log("chat.denied", fields);
    return false;
  }
  if (access.verdict === "ifPaired") {
    const isPaired = await call(TENANT, checkPairing, { route: { ...where, ...message.place }, sender });
    if (!isPaired) return false;
  }

  const addressed = message.addressed || !access.needsMention;
  const isCommand = parseCommand(text) !== undefined;
  const mayBePart = message.moreMayFollow || cutsMessages(account) || debounceMs(tenant.config, account.channel) > 0;
  // Without a mention, a command counts. So does a message in a bound or joined thread, or a part of one that has a
  // mention, and only the session knows those.
  if (!addressed && !message.place.threadId && !mayBePart && !(isCommand && access.mayCommand)) return false;

  // A group's session is shared by all who write there, so it belongs to none of them.
  const isUsers = tenant.config.users?.fromChannels && message.place.context.kind === "direct";
  const asked = { id: userIdOf(account.channel, sender.id), counts: true };
  const status = isUsers ? await call(TENANT, readUserStatus, asked) : undefined;
  const isTooFast = Boolean(status?.waitMs) || undefined;
  // What one user's rate refuses must not use up the tenant's, which all the others need.
  if (addressed && !isTooFast) ingress.meter?.(text);

  const threadId = message.place.threadId ?? (isCommand ? undefined : opensThread);
  const place = { ...message.place, threadId };
  const conversationKey = routeMessage(tenant.config, account, { place, sender });
  const key = resolveKey(tenant.config, threadKey(conversationKey, account.channel, threadId));
  const route = { ...where, ...place, context: { ...place.context, conversationKey, senderId: sender.id } };
  const quoted = quotedFrom && content.quoted ? `${quotedFrom}: ${content.quoted}` : content.quoted;
  const arrival = { ...content, route, quoted, addressed, mayCommand: access.mayCommand };
  return call(forUser(sessionAddress(key), status?.user), chatArrived, { ...arrival, isTooFast });
}
