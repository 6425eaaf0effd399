import type { APIInteractionResponse } from "discord-api-types/v10";
import { z } from "zod";
import type { Attachment, Incoming, Received } from "../../../api/adapter.ts";
import { parseEvent, serviceId } from "../events.ts";
import { commonStyle } from "../markdown/style.ts";

/** The slash command that carries an ordinary message. */
export const ASK_COMMAND = "ask";
export const MAX_LENGTH = 2000;
export const NO_MENTIONS = { parse: [] };

// The library's enums are objects of some hundred kilobytes, so the few values that are needed stand here.
const INTERACTION = { ping: 1, command: 2, press: 3 };
const RESPONSE = { pong: 1, message: 4, nothing: 6 } as const;
const EPHEMERAL = 64;
const ATTACHMENT_OPTION = 11;
const THREAD_TYPES = new Set([10, 11, 12]);
const GROUP_DM = 3;
/** A plain message and a reply. The others are notices of the system. */
const WRITTEN_TYPES = new Set([0, 19]);

const user = z.object({
  id: serviceId,
  username: z.string().optional(),
  global_name: z.string().nullish(),
  bot: z.boolean().optional(),
});
const member = z.object({ user: user.optional(), nick: z.string().nullish(), roles: z.array(z.string()).optional() });
const attachment = z.object({
  filename: z.string(),
  content_type: z.string().optional(),
  size: z.number().optional(),
  url: z.string(),
});
export const channelSchema = z.object({ type: z.number().optional(), parent_id: serviceId.nullish() });
export type Channel = z.infer<typeof channelSchema>;

const interaction = z.object({
  id: serviceId,
  type: z.number(),
  guild_id: serviceId.optional(),
  channel_id: serviceId.optional(),
  channel: channelSchema.extend({ id: serviceId }).optional(),
  member: member.optional(),
  user: user.optional(),
  data: z
    .object({
      name: z.string().optional(),
      custom_id: z.string().optional(),
      options: z.array(z.object({ type: z.number().optional(), value: z.unknown().optional() })).optional(),
      resolved: z.object({ attachments: z.record(z.string(), attachment).optional() }).optional(),
    })
    .default({}),
});

const embed = z.object({
  type: z.string().default("rich"),
  title: z.string().nullish(),
  description: z.string().nullish(),
  url: z.string().nullish(),
  fields: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
});
const pollText = z.object({ text: z.string().nullish() });
const content = z.object({
  content: z.string(),
  attachments: z.array(attachment).default([]),
  embeds: z.array(embed).default([]),
  sticker_items: z.array(z.object({ name: z.string() })).default([]),
  poll: z.object({ question: pollText, answers: z.array(z.object({ poll_media: pollText })) }).nullish(),
});

const gatewayMessage = content.extend({
  id: serviceId,
  type: z.number().default(0),
  channel_id: serviceId,
  guild_id: serviceId.optional(),
  author: user,
  member: member.optional(),
  webhook_id: z.string().optional(),
  mentions: z.array(user).default([]),
  mention_roles: z.array(z.string()).default([]),
  referenced_message: content.extend({ author: user }).nullish(),
  /** What a forward holds. */
  message_snapshots: z.array(z.object({ message: content })).default([]),
});

export function readInteraction(event: unknown): Received {
  const respond = (response: APIInteractionResponse) => Response.json(response);
  if (parseEvent(interaction.pick({ type: true }), event).type === INTERACTION.ping) {
    return { acknowledge: () => respond({ type: RESPONSE.pong }) };
  }
  const { id, type, data, guild_id, channel, channel_id = channel?.id, ...who } = parseEvent(interaction, event);
  const refuse = () =>
    respond({ type: RESPONSE.message, data: { content: "You may not use this here.", flags: EPHEMERAL } });
  const author = who.member?.user ?? who.user;
  const known = type === INTERACTION.command || type === INTERACTION.press;
  if (!known || !author || author.bot || !channel_id) return { acknowledge: refuse };

  const words = (data.options ?? []).flatMap((option) => (option.type === ATTACHMENT_OPTION ? [] : [option.value]));
  const text = data.custom_id ?? [...(data.name === ASK_COMMAND ? [] : [`/${data.name}`]), ...words].join(" ");
  return {
    message: {
      id,
      place: placeOf(channel_id, guild_id, channel ?? {}),
      sender: senderOf(author, who.member),
      text,
      addressed: true,
      attachments: Object.values(data.resolved?.attachments ?? {}).map(attachmentOf),
    },
    // Echoing the request completes the interaction, so its short-lived token is never needed or stored.
    acknowledge(admitted) {
      if (!admitted) return refuse();
      if (type === INTERACTION.press) return respond({ type: RESPONSE.nothing });
      const quoted = commonStyle.quote(commonStyle.text(text));
      const content = quoted.length > MAX_LENGTH ? `${quoted.slice(0, MAX_LENGTH - 1).toWellFormed()}…` : quoted;
      return respond({ type: RESPONSE.message, data: { content, allowed_mentions: NO_MENTIONS } });
    },
  };
}

/** What a MESSAGE_CREATE does not say. */
export interface Lookups {
  channel(id: string): Promise<Channel>;
  /** The roles that Discord made for the bot in a server. They have its name, so people mention them for it. */
  botRoles(guildId: string): Promise<string[]>;
}

export async function readGatewayMessage(
  event: unknown,
  botId: string,
  lookUp: Lookups,
): Promise<Incoming | undefined> {
  const { id, type, author, content, channel_id, guild_id, ...message } = parseEvent(gatewayMessage, event);
  if (author.bot || author.id === botId || message.webhook_id || !WRITTEN_TYPES.has(type)) return undefined;
  const quoted = message.message_snapshots[0]?.message ?? message.referenced_message;
  const notes = notesOn(message);
  if (!content && notes.length + message.attachments.length + message.message_snapshots.length === 0) return undefined;
  const roles = guild_id && message.mention_roles.length ? await lookUp.botRoles(guild_id) : [];
  const mentions = [`<@${botId}>`, `<@!${botId}>`, ...roles.map((role) => `<@&${role}>`)];
  const unmentioned = mentions.reduce((text, mention) => text.replaceAll(mention, ""), content);
  return {
    id,
    place: placeOf(channel_id, guild_id, guild_id ? await lookUp.channel(channel_id) : {}),
    sender: senderOf(author, message.member),
    text: [unmentioned.trim(), ...notes].join("\n").trim() || content,
    quoted: quoted ? [quoted.content, ...notesOn(quoted)].join("\n").trim() : undefined,
    addressed:
      message.mentions.some((it) => it.id === botId) ||
      message.mention_roles.some((role) => roles.includes(role)) ||
      message.referenced_message?.author.id === botId,
    attachments: [...message.attachments, ...(quoted?.attachments ?? [])].map(attachmentOf),
    // A forward cannot have text, so its comment comes as the next message.
    moreMayFollow: message.message_snapshots.length > 0,
  };
}

/** What a message shows beside its text and files. An alert of another bot is often nothing but an embed. */
function notesOn({ embeds, sticker_items, poll }: Omit<z.infer<typeof content>, "content">): string[] {
  const note = (kind: string, value: unknown): string => `[${kind}: ${JSON.stringify(value)}]`;
  const answers = poll?.answers.map((it) => it.poll_media.text);
  return [
    // The other types are previews of links.
    ...embeds.flatMap(({ type, ...shown }) => (type === "rich" ? note("embed", shown) : [])),
    ...sticker_items.map(({ name }) => note("sticker", name)),
    ...(poll ? [note("poll", { question: poll.question.text, answers })] : []),
  ];
}

/** To Discord a thread is a channel. Access and bindings go by the channel that it is in. */
function placeOf(id: string, guildId: string | undefined, { type = 0, parent_id }: Channel): Incoming["place"] {
  if (!guildId) return { to: id, context: { kind: type === GROUP_DM ? "group" : "direct" } };
  const context = { kind: "channel" as const, spaceId: guildId };
  return THREAD_TYPES.has(type) && parent_id ? { to: parent_id, threadId: id, context } : { to: id, context };
}

function senderOf(author: z.infer<typeof user>, inGuild?: z.infer<typeof member>): Incoming["sender"] {
  return { id: author.id, name: inGuild?.nick ?? author.global_name ?? author.username, roles: inGuild?.roles };
}

function attachmentOf(file: z.infer<typeof attachment>): Attachment {
  return { name: file.filename, mediaType: file.content_type, bytes: file.size, ref: file.url };
}
