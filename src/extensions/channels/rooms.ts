import type { Place } from "../../api/adapter.ts";
import type { Route } from "../../api/route.ts";
import type { AllowDeny, Config } from "../../config/schema.ts";
import { findAccount, type Settings } from "./accounts.ts";
import type { Room } from "./config/accounts.ts";

/** The id of a Telegram forum's first topic, which its messages do not carry and sends refuse. */
export const GENERAL_TOPIC = "1";

/** What the config says of a group, a channel or a thread in one. */
export interface Rooms {
  /** The entries that apply, the most specific first. */
  entries: Room[];
  /** How the config lists the place, if it does. */
  listed?: "by id" | "by wildcard";
}

export function roomsOf(settings: Settings, place: Place): Rooms {
  const [groups, id] = settings.guilds
    ? [settings.guilds, place.context?.spaceId]
    : [settings.channels ?? settings.groups, place.to];
  const outer: (Room & { channels?: Record<string, Room>; topics?: Record<string, Room> })[] = matching(groups, id);
  const channels = outer[0]?.channels;
  const topic = place.threadId ?? (place.context?.hasTopics && GENERAL_TOPIC);
  const inner = channels
    ? matching(channels, place.threadId, place.to)
    : outer.flatMap((group) => (topic ? matching(group.topics, topic) : []));
  // A server that lists channels is answered only in those.
  if (outer.length === 0 || (channels && inner.length === 0)) return { entries: [] };
  return { entries: [...inner, ...outer], listed: id && Object.hasOwn(groups ?? {}, id) ? "by id" : "by wildcard" };
}

function matching<T>(entries: Record<string, T> = {}, ...ids: (string | undefined)[]): T[] {
  return [...ids, "*"].flatMap((id) => (id !== undefined && Object.hasOwn(entries, id) ? [entries[id] as T] : []));
}

function settingsAt(config: Config, route: Route | undefined): { settings?: Settings; entries: Room[] } {
  const settings = route && findAccount(config, route)?.settings;
  const inGroup = route && settings && route.context?.kind !== "direct";
  return { settings, entries: inGroup ? roomsOf(settings, route).entries : [] };
}

/** The channel's and the group's stage of the tool policy, for work that came from this chat. */
export function chatToolPolicies(config: Config, route: Route | undefined): AllowDeny[] {
  const { settings, entries } = settingsAt(config, route);
  if (!route || !settings) return [];
  const chats = route.context?.kind === "direct" ? matching(settings.direct, route.to).slice(0, 1) : entries;
  const own = chats.map((chat) => toolsOfSender(chat, route) ?? chat.tools).find((policy) => policy !== undefined);
  return [settings.tools, own].filter((policy) => policy !== undefined);
}

function toolsOfSender({ toolsBySender }: Pick<Room, "toolsBySender">, route: Route): AllowDeny | undefined {
  const id = route.context?.senderId;
  // The webhook's ids are any text, and one with a colon could spell another person's key.
  const keys = id ? [`channel:${route.channel}:${id}`, `id:${id}`, id.includes(":") ? undefined : id] : [];
  return matching(toolsBySender, ...keys)[0];
}

/** What the config adds to the prompt in this chat, the most general first. */
export function roomPrompts(config: Config, route: Route | undefined): string[] {
  return settingsAt(config, route)
    .entries.flatMap((room) => room.systemPrompt ?? [])
    .reverse();
}
