import { z } from "zod";
/** A place in a chat service that a reply can go to. */
export interface Route {
  channel: string;
  /** The service's id of the conversation. */
  to: string;
  accountId?: string;
  /** The thread or topic inside the conversation. */
  threadId?: string;
  /** What the channel's adapter needs to answer there. It is stored, so it holds no secret. */
  context?: Record<string, string>;
  /** Why a turn on this route says nothing there by itself. It keeps the chat's tool policy, and shares no other turn. */
  private?: "result" | "heartbeat";
}

/** The same place, for words that are to be seen there. */
export function publicRoute<R extends Route | undefined>(route: R): R {
  if (!route?.private) return route;
  const { private: _, ...place } = route;
  return place as R;
}

export function sameRoute(a: Route | undefined, b: Route | undefined): boolean {
  return routeKey(a) === routeKey(b);
}

/** Equal for routes to the same place, and empty for none. */
export function routeKey(route: Route | undefined): string {
  return route
    ? JSON.stringify([route.channel, route.accountId, route.to, route.threadId]) + (route.private ?? "")
    : "";
}

const id = z.union([z.string().trim().max(200), z.int()]).nullish();

/** A chat as a model or a hook names it. */
export const destinationSchema = z.object({
  channel: z.string().trim().toLowerCase().max(64).nullish().describe("discord, slack, telegram, whatsapp or webhook"),
  to: id.describe("The chat's id, or user:<id>"),
  threadId: id,
  accountId: z.string().max(200).nullish(),
});
export type Destination = z.infer<typeof destinationSchema>;

export function sameChat(a: Route | undefined, b: Route): boolean {
  return a?.channel === b.channel && a.accountId === b.accountId && a.to === b.to;
}

/** Whether a person's message from `here` is in the chat `asked`, which a hook may have named by that person's id. */
export function isInChat(asked: Route | undefined, here: Route): boolean {
  const { kind, senderId } = here.context ?? {};
  const names = [here.to, ...(kind === "direct" && senderId ? [`user:${senderId}`, senderId] : [])];
  return names.some((to) => sameChat(asked, { ...here, to }));
}
