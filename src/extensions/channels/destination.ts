import type { Destination, Route } from "../../api/route.ts";
import { sameChat } from "../../api/route.ts";
import type { Config } from "../../config/schema.ts";
import { whatsappId } from "../../policy/senders.ts";
import { Refusal } from "../../refusal.ts";
import { requireAccount } from "./accounts.ts";

/** The route that a destination means. What it leaves out comes from `current`, as far as that is the same chat. */
export function resolveDestination(config: Config, named: Destination, current: Route | undefined): Route {
  const channel = (named.channel !== "last" && named.channel) || current?.channel;
  if (!channel) throw new Refusal(400, "no_destination", "This session is in no chat. Give `channel` and `to`.");
  const here = current?.channel === channel ? current : undefined;
  const accountId = requireAccount(config, { channel, accountId: named.accountId || here?.accountId }).id;
  const [typed, topic] = named.to ? readTarget(channel, String(named.to)) : [here?.to];
  if (!typed) throw new Refusal(400, "no_destination", `Give \`to\`, the id of a chat on ${channel}.`);
  const route: Route = { channel, accountId, to: typed, threadId: named.threadId?.toString() || topic };
  if (!sameChat(here, route)) return route;
  return { ...route, threadId: route.threadId ?? (named.to ? undefined : here?.threadId), context: here?.context };
}

/** Reads OpenClaw's spellings, such as `channel:C1` and `telegram:-100:topic:4`. The webhook's ids are any text. */
function readTarget(channel: string, target: string): [to: string, topic?: string] {
  if (channel === "webhook") return [target];
  if (channel === "whatsapp") return [whatsappId(target.replace(/^(?:whatsapp:)?group:/, ""))];
  const [to = "", topic] = target
    .replace(new RegExp(`^(?:(?:${channel}|tg):)?(?:(?:channel|group):)?`), "")
    .split(":topic:");
  return [to, topic];
}
