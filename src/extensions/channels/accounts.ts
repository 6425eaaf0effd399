import type { Place, Transport } from "../../api/adapter.ts";
import type { Config } from "../../config/schema.ts";
import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { Channel } from "../../library/channel.ts";
import { Refusal } from "../../refusal.ts";
import type { ChatAdapter } from "./adapter.ts";
import type {
  DiscordSettings,
  SlackSettings,
  TelegramSettings,
  WebhookSettings,
  WhatsAppSettings,
} from "./config/accounts.ts";

/** The keys of every channel together. The config's schema lets each have only its own. */
export type Settings = DiscordSettings & SlackSettings & TelegramSettings & WebhookSettings & WhatsAppSettings;

interface Service {
  load(): Promise<{ openAdapter(settings: Settings, transport: Transport): ChatAdapter }>;
  /** Why no thread can be made at this place. A spawn cannot wait for the adapter to load, so it is said here. */
  whyNoThreads?(place: Place): string | undefined;
  /** What people must know to be heard in a thread, where writing there is not enough. */
  threadHint?(settings: Settings): string | undefined;
  /** It delivers a long text as several messages, and nothing marks the last of them as a part. */
  cutsMessages?: true;
}

export type ChannelName = Exclude<keyof Config["channels"], "defaults">;

/** A new channel is a folder, an entry here, and its keys in the config's schema. */
const CHANNELS: Record<ChannelName, Service> = {
  discord: {
    load: () => import("./discord/index.ts"),
    whyNoThreads: ({ context }) =>
      context?.kind === "channel" ? undefined : "Discord has no threads in direct messages",
    threadHint({ gateway, intents }) {
      if (!gateway) return "Write with `/ask`.";
      return intents?.messageContent === false ? "Mention the bot in each message." : undefined;
    },
  },
  slack: {
    load: () => import("./slack/index.ts"),
    threadHint: () => "In a thread, a command goes after a mention of the bot.",
  },
  telegram: {
    load: () => import("./telegram/index.ts"),
    whyNoThreads: ({ context, threadId }) =>
      context?.hasTopics || threadId ? undefined : "this Telegram chat has no topics",
    cutsMessages: true,
  },
  webhook: { load: () => import("./webhook/index.ts") },
  whatsapp: { load: () => import("./whatsapp/index.ts"), whyNoThreads: () => "WhatsApp has no threads" },
};
const BUILT_IN = Object.keys(CHANNELS) as ChannelName[];
export const CHANNEL_NAMES = [...BUILT_IN];

/**
 * Registers an application's channel for the whole isolate. That is safe, because only a Worker whose config schema has
 * the channel can name it.
 */
export function addChannel(channel: Channel): void {
  const name = channel.name as ChannelName;
  if (BUILT_IN.includes(name)) throw new Error(`There is already a channel named "${name}".`);
  CHANNELS[name] = {
    async load() {
      const { openCustom } = await import("./custom.ts");
      return { openAdapter: (settings, transport) => openCustom(channel, settings, transport) };
    },
  };
  if (!CHANNEL_NAMES.includes(name)) CHANNEL_NAMES.push(name);
}

/** The account that the keys directly under `channels.<channel>` describe. */
const DEFAULT_ACCOUNT = "default";

/** One bot in one chat service. Its settings may still hold `${NAME}`. */
export interface Account {
  channel: ChannelName;
  id: string;
  /** Whether this is the account that is meant where none is named. */
  isDefault: boolean;
  settings: Settings;
}

function isChannel(name: string): name is ChannelName {
  return Object.hasOwn(CHANNELS, name);
}

/** The channel's accounts that are turned on. */
export function accountsOf(config: Pick<Config, "channels">, channel: ChannelName): Account[] {
  const section: (Settings & { accounts?: Record<string, Settings>; defaultAccount?: string }) | undefined =
    config.channels[channel];
  if (!section || section.enabled === false) return [];
  const { accounts = {}, defaultAccount, ...shared } = section;
  const hasOwnBot =
    Object.keys(accounts).length === 0 || (shared.botToken ?? shared.token ?? shared.secret ?? shared.phoneNumberId);
  const all = Object.entries({ ...(hasOwnBot && { [DEFAULT_ACCOUNT]: {} }), ...accounts });
  const defaultId = defaultAccount ?? (all.find(([id]) => id === DEFAULT_ACCOUNT) ?? all[0])?.[0];
  return all
    .map(([id, own]) => ({ channel, id, isDefault: id === defaultId, settings: { ...shared, ...own } as Settings }))
    .filter((account) => account.settings.enabled !== false);
}

export function findAccount(config: Config, where: { channel: string; accountId?: string }): Account | undefined {
  const accounts = isChannel(where.channel) ? accountsOf(config, where.channel) : [];
  return accounts.find((account) => (where.accountId ? account.id === where.accountId : account.isDefault));
}

export function requireAccount(config: Config, where: { channel: string; accountId?: string }): Account {
  const account = findAccount(config, where);
  if (account) return account;
  const named = where.accountId && where.accountId !== DEFAULT_ACCOUNT ? `.accounts.${where.accountId}` : "";
  const message = isChannel(where.channel)
    ? `channels.${where.channel}${named} is not in the config, or is turned off.`
    : `There is no channel "${where.channel}". Covey has: ${CHANNEL_NAMES.join(", ")}.`;
  throw new Refusal(404, "unknown_channel", message);
}

export function whyNoThreads({ channel }: Account, place: Place): string | undefined {
  return CHANNELS[channel].whyNoThreads?.(place);
}

export function cutsMessages({ channel }: Account): boolean {
  return CHANNELS[channel].cutsMessages === true;
}

export function threadHint({ channel, settings }: Account): string | undefined {
  return CHANNELS[channel].threadHint?.(settings);
}

/** Fills each secret when its key is read, so that one that is not set fails only what needs it. */
export function withSecrets(settings: Settings, tenant: Pick<TenantSnapshot, "secrets">): Settings {
  return new Proxy(settings, {
    get(target, key: keyof Settings) {
      const value = target[key];
      return typeof value === "string" ? fillSecrets(value, tenant) : value;
    },
  });
}

export async function adapterFor(
  { channel, settings }: Account,
  tenant: Pick<TenantSnapshot, "secrets">,
  transport: Transport,
): Promise<ChatAdapter> {
  return (await CHANNELS[channel].load()).openAdapter(withSecrets(settings, tenant), transport);
}
