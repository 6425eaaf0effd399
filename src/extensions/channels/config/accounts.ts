import { z } from "zod";
import { flag, group, list, mapOf, oneOf, text } from "../../../config/keys.ts";
import { chatIdsSchema } from "../../../config/sections/shared.ts";
import { threadBindingsSchema } from "./routing.ts";

export const progressSchema = z.object({
  enabled: flag("Whether a chat is shown what its sub-agents do. The default is true, except on WhatsApp."),
  afterSeconds: z.number().min(0).optional().describe("Work that is over sooner gets no message. The default is 5."),
  everySeconds: z
    .number()
    .min(1)
    .optional()
    .describe("The least time between two edits, except for the last one. The default is 5."),
});

const groupPolicy = oneOf(
  ["allowlist", "open", "disabled"],
  "Which groups are answered. `allowlist`, the default, means those that the config lists. `open` means all, unless `groups` or `guilds` is set.",
);

const tools = group({
  allow: list("The only tools that work from here may use, its sub-agents included."),
  deny: list("Tools that work from here may not use."),
});

const toolsBySender = z
  .record(z.string(), tools.unwrap())
  .superRefine((policies, context) => {
    for (const key of Object.keys(policies).filter((it) => /^(?:@|(?:username|name|e164):)/.test(it))) {
      const message = "Covey knows senders only by id. Write `id:<userId>`.";
      context.addIssue({ code: "custom", path: [key], message });
    }
  })
  .optional()
  .describe(
    "Replaces `tools` for a sender. The keys are tried in the order `channel:<channel>:<userId>`, `id:<userId>`, `*`. A hook's work matches only `*`.",
  );

const room = z.object({
  enabled: flag("False ignores this place."),
  allow: flag("The older name of `enabled`."),
  requireMention: flag("Whether a message here must mention the bot."),
  allowFrom: chatIdsSchema.optional().describe("Who may talk to the agent here, in place of `groupAllowFrom`."),
  users: chatIdsSchema.optional().describe("Another name of `allowFrom`."),
  roles: list("Discord role ids whose members may talk to the agent here."),
  systemPrompt: text("Added to the agent's prompt for messages from here."),
  tools,
  toolsBySender,
});
export type Room = z.infer<typeof room>;

const account = z.object({
  enabled: flag("False turns this channel or account off."),
  name: text("A name for people."),
  dmPolicy: oneOf(
    ["pairing", "allowlist", "open", "disabled"],
    "Who may send direct messages. `pairing`, the default, admits `allowFrom` and the people whom you have approved. `allowlist` admits only `allowFrom`. `open` admits everyone, and needs `*` in `allowFrom`.",
  ),
  allowFrom: chatIdsSchema.optional().describe("The user ids that may send direct messages, or `*`."),
  groupPolicy,
  groupAllowFrom: chatIdsSchema.optional().describe("The user ids that may talk to the agent in groups, or `*`."),
  requireMention: flag(
    "Whether a message in a group must mention or answer the bot. The default is true. Commands and bound threads need no mention.",
  ),
  groups: mapOf(
    room.extend({ topics: mapOf(room, "Settings for the group's topics or threads, by id.") }),
    "The groups that are answered, by id or `*`. Slack has `channels` for this, and Discord has `guilds`.",
  ),
  tools,
  threadBindings: threadBindingsSchema
    .extend({ spawnSessions: flag("Whether `sessions_spawn` may make threads here. The default is true.") })
    .optional()
    .describe("`session.threadBindings` for this channel. With `spawnSessions: false`, only `/focus` binds a thread."),
  progress: progressSchema.optional().describe("`progress` for this channel."),
  textChunkLimit: z.int().min(200).optional().describe("Splits answers at fewer characters than the service needs."),
  mediaMaxMb: z.number().positive().optional().describe("The largest file that is taken or sent, in MB, up to 16."),
});

const telegram = account.extend({
  botToken: text("Required. The token from BotFather."),
  webhookSecret: text(
    "What Telegram sends with each update: letters, digits, `_` and `-`. Unset, it is derived from the token. Run the setup again after changing either.",
  ),
  webhookUrl: text("The address that the setup registers, such as a tunnel's. With it, `covey dev` does not poll."),
  direct: mapOf(
    z.object({ tools, toolsBySender }),
    "`tools` and `toolsBySender` for direct chats, by user id or `*`. An entry replaces `*` whole.",
  ),
  linkPreview: flag("Whether links in answers get a preview. The default is false."),
  apiRoot: text("The address of the Bot API. The default is `https://api.telegram.org`."),
});
export type TelegramSettings = z.infer<typeof telegram>;

const slack = account.extend({
  botToken: text("Required. The bot's `xoxb-` token."),
  signingSecret: text("Required. The app's signing secret."),
  mode: oneOf(["http", "socket"], "Covey takes Slack's events over HTTP, whatever this says."),
  channels: mapOf(room, "The channels that are answered, by id or `*`."),
  replyToMode: oneOf(
    ["off", "first", "all", "batched"],
    "With `off`, a message is answered in its channel, which is then one session. Otherwise it is answered in a thread of its own.",
  ),
  implicitMentions: group({
    replyToBot: flag("Whether a reply under the bot's own message needs no mention. The default is true."),
    threadParticipation: flag(
      "Whether a message in a thread that the bot has joined needs no mention. The default is true.",
    ),
  }),
  apiRoot: text("The address of the Web API. The default is `https://slack.com/api`."),
});
export type SlackSettings = z.infer<typeof slack>;

const discord = account.extend({
  token: text("Required. The bot's token."),
  publicKey: text("The application's public key. Interactions over HTTP need it."),
  gateway: flag("True holds a Gateway connection, for ordinary messages. It is billed while it is open."),
  intents: group({
    messageContent: flag(
      "False needs no privileged intent. The bot then reads only mentions and direct messages, in bound threads too.",
    ),
  }),
  guilds: mapOf(
    room.extend({ channels: mapOf(room, "The server's channels that are answered, by id or `*`. Unset is all.") }),
    "The servers that are answered, by id or `*`. A server that lists `channels` is answered only in those. A thread follows its channel.",
  ),
  apiRoot: text("The address of the API. The default is `https://discord.com/api/v10`."),
});
export type DiscordSettings = z.infer<typeof discord>;

const whatsapp = account.extend({
  phoneNumberId: text("Required. The id that Meta gives the business's number. Each further account needs its own."),
  accessToken: text("Required. A system user's token."),
  appSecret: text("Required. The app's secret, which signs events."),
  verifyToken: text("Required. A secret of your choice, which Meta sends when it checks the webhook."),
  template: group({
    name: z.string().describe("An approved template with no parameters. It tells a person that a message waits."),
    language: z.string().default("en_US").describe("The code of its language."),
  }),
  sendReadReceipts: flag("False marks no message as read, and so shows no typing sign."),
  apiRoot: text("The address of the Graph API. The default is `https://graph.facebook.com/v23.0`."),
});
export type WhatsAppSettings = z.infer<typeof whatsapp>;

const webhook = account.extend({
  secret: text("The Standard Webhooks secret, `whsec_` and base64, that signs requests both ways."),
  url: text("Where answers are posted."),
  publicUrl: text(
    "What the addresses of files start with. Unset, it is the address that a message, a hook or the setup last came to. Before any of those, a file's address is only a path.",
  ),
});
export type WebhookSettings = z.infer<typeof webhook>;

const withAccounts = <Shape extends z.ZodRawShape>(settings: z.ZodObject<Shape>) =>
  settings
    .extend({
      accounts: mapOf(
        settings,
        "Further bots, by a name of your choice. Each inherits the keys beside `accounts`, and its setup takes `--account <name>`.",
      ),
      defaultAccount: text("The account that is meant where none is named."),
    })
    .optional();

/** The section of an application's own channel. Its keys are optional there, since an account inherits them. */
export function sectionOf(settings: z.ZodObject): z.ZodType {
  return withAccounts(account.extend(settings.partial().shape));
}

export const channelsSchema = z.object({
  defaults: group({
    groupPolicy,
    subagentMessages: oneOf(
      ["origin", "any"],
      "Where a sub-agent's `message` may go: the chat that its tree came from (the default), or any.",
    ),
  }),
  discord: withAccounts(discord),
  slack: withAccounts(slack),
  telegram: withAccounts(telegram),
  webhook: withAccounts(webhook),
  whatsapp: withAccounts(whatsapp),
});
