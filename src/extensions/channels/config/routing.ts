import { z } from "zod";
import { flag, group, list, mapOf, oneOf, text } from "../../../config/keys.ts";
import { chatIdSchema, chatIdsSchema } from "../../../config/sections/shared.ts";

const dmScope = z.enum(["main", "per-peer", "per-channel-peer", "per-account-channel-peer"]);

export const dmScopeSchema = dmScope
  .default("per-channel-peer")
  .describe("Which direct messages share a session. With `main`, everyone's do.");

export const threadBindingsSchema = z.object({
  enabled: flag("Whether threads can be bound to sub-agents. The default is true."),
  idleHours: z
    .number()
    .min(0)
    .optional()
    .describe("Hours of silence that end a binding. The default is 24; 0 is never."),
  maxAgeHours: z.number().min(0).optional().describe("The age at which a binding ends. The default is 0, never."),
  defaultSpawnContext: oneOf(
    ["isolated", "fork"],
    "The `context` of a spawn with `thread: true` that names none. The default is `fork`.",
  ),
});

const binding = z.object({
  type: z.literal("route").optional().describe("The kind of binding. Covey has this one."),
  comment: text("A note for people."),
  agentId: z.string().describe("The agent that answers the chats that match."),
  match: z.object({
    channel: z.string().describe("The chat service, such as `slack`."),
    accountId: text("An account of that service, or `*`. Unset, it is the default account."),
    peer: group({
      kind: z.enum(["direct", "dm", "group", "channel"]).describe("A person, or a group or channel."),
      id: chatIdSchema.describe("The id of the person, group, channel or thread, or `*`."),
    }),
    guildId: text("A Discord server."),
    teamId: text("A Slack workspace."),
    roles: list("Discord role ids, one of which the sender must have."),
  }),
  session: group({ dmScope: dmScope.optional().describe("`session.dmScope` for the chats that match.") }),
});
export type AgentBinding = z.infer<typeof binding>;

export const bindingsSchema = z
  .array(binding)
  .default([])
  .describe("Which agent answers which chat. The most specific match wins; with none, the default agent answers.");

export const messagesSchema = group({
  inbound: group({
    debounceMs: z
      .number()
      .min(0)
      .optional()
      .describe(
        "A person's texts that come within this time of each other are one turn. The default is 300 on Telegram, and 0 elsewhere.",
      ),
    byChannel: mapOf(z.number().min(0), "`debounceMs` for a channel, by its name."),
  }),
});

export const commandsSchema = z.object({
  ownerAllowFrom: chatIdsSchema
    .optional()
    .describe("People such as `telegram:123`. The first gets the [heartbeats](cron.md#heartbeats). It gives no right."),
  allowFrom: mapOf(
    chatIdsSchema,
    "Who may use chat commands, by channel or `*`. Unset, the channel's own allowlists decide.",
  ),
});

export const hooksSchema = z.object({
  enabled: z.boolean().default(false).describe("Whether `POST /hooks/agent` starts runs."),
  token: text("A key for hooks of the default tenant, under `covey dev` only."),
  allowedAgentIds: list("The agents that a hook may run. Unset, or `*`, is all."),
  defaultSessionKey: text("The session of a hook that names none. Unset, each gets a new `hook:<id>`."),
  allowRequestSessionKey: z.boolean().default(false).describe("Whether a hook may name its session."),
  allowedSessionKeyPrefixes: list("What a session key that a hook names must start with."),
});
