import type { Incoming } from "../../api/adapter.ts";
import { defaultAgentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { whatsappId } from "../../policy/senders.ts";
import type { Account } from "./accounts.ts";
import type { AgentBinding } from "./config/routing.ts";

type Origin = Pick<Incoming, "place" | "sender">;

/** The key of the session of a message's conversation, under the agent that answers it. */
export function routeMessage(config: Config, account: Account, origin: Origin): string {
  const binding = bestBinding(config.bindings, account, origin);
  const agentId = binding?.agentId ?? defaultAgentId(config);
  const { to, context } = origin.place;
  const peer = `direct:${keyPart(origin.sender.id)}`;
  const direct = {
    main: "main",
    "per-peer": peer,
    "per-channel-peer": `${account.channel}:${peer}`,
    "per-account-channel-peer": `${account.channel}:${keyPart(account.id)}:${peer}`,
  }[binding?.session?.dmScope ?? config.session.dmScope];
  const base = context.kind === "direct" ? direct : `${account.channel}:${context.kind}:${keyPart(to)}`;
  return `agent:${agentId}:${base}`;
}

export function threadKey(conversationKey: string, channel: string, threadId: string | undefined): string {
  if (!threadId) return conversationKey;
  return `${conversationKey}:${channel === "telegram" ? "topic" : "thread"}:${keyPart(threadId)}`;
}

/** The webhook's ids are anyone's text. With a colon in it, one conversation could pose as another's thread. */
function keyPart(id: string): string {
  return encodeURIComponent(id.toWellFormed());
}

function bestBinding(bindings: AgentBinding[], account: Account, origin: Origin): AgentBinding | undefined {
  return bindings
    .filter(({ match }) => matches(match, account, origin))
    .toSorted((a, b) => rank(a.match, origin) - rank(b.match, origin))[0];
}

function matches(match: AgentBinding["match"], account: Account, { place, sender }: Origin): boolean {
  const direct = place.context.kind === "direct";
  const { peer, accountId, roles } = match;
  const peers = ["*", ...(direct ? [sender.id] : [place.to, place.threadId])];
  const idOf = ({ id }: { id: string | number }) => (account.channel === "whatsapp" ? whatsappId(`${id}`) : `${id}`);
  return (
    match.channel === account.channel &&
    (accountId ? accountId === "*" || accountId === account.id : account.isDefault) &&
    (!peer || (["direct", "dm"].includes(peer.kind) === direct && peers.includes(idOf(peer)))) &&
    [match.guildId, match.teamId].every((id) => !id || id === place.context.spaceId) &&
    (!roles?.length || roles.some((role) => sender.roles?.includes(role)))
  );
}

/** Lower is more specific. Of two that are alike, the first in the config wins. */
function rank({ peer, roles, guildId, teamId, accountId }: AgentBinding["match"], { place }: Origin): number {
  const tiers = [
    peer && String(peer.id) === place.threadId,
    peer && peer.id !== "*",
    peer,
    roles?.length,
    guildId ?? teamId,
    accountId !== "*",
    true,
  ];
  return tiers.findIndex(Boolean);
}
