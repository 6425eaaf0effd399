import { PERSON, type Written } from "./base.ts";
import { startDiscord } from "./discord.ts";
import { startSlack } from "./slack.ts";
import { startTelegram } from "./telegram.ts";
import { startWebhook } from "./webhook.ts";
import { startWhatsApp } from "./whatsapp.ts";

export { PERSON, RETRY_AFTER_SECONDS } from "./base.ts";

/** A local server for each channel. All have the same members, so that one test runs against each. */
export const SERVERS = {
  discord: startDiscord,
  slack: startSlack,
  telegram: startTelegram,
  webhook: startWebhook,
  whatsapp: startWhatsApp,
};
export const ALL_CHANNELS = Object.keys(SERVERS);
/** Those that have threads, and can edit a message. */
export const CHANNELS = ALL_CHANNELS.filter((channel) => channel !== "whatsapp");
export type ChatServer = Awaited<ReturnType<(typeof SERVERS)[keyof typeof SERVERS]>>;

/** The `channels` section that lets `PERSON` talk to the bot directly and in the server's group. */
export function channelsConfig(server, settings = {}) {
  return { [server.channel]: { ...server.credentials, ...server.listing(), allowFrom: [PERSON], ...settings } };
}

/** Posts one of the server's signed events to the tenant's webhook. */
export function deliver(tenant: { url: string; id: string }, server, event: { headers: object; body: string }) {
  return fetch(`${tenant.url}/channels/${tenant.id}/${server.channel}`, { method: "POST", ...event });
}

/** A person writes in the chat. It mentions the bot unless `mention` is false. */
export async function write(tenant: { url: string; id: string }, server, written: Written) {
  const response = await deliver(tenant, server, server.event({ mention: !written.direct, ...written }));
  if (!response.ok) throw new Error(`The webhook answered ${response.status}: ${await response.text()}`);
  return response;
}
