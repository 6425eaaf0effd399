import { z } from "zod";
import type { Attachment, Incoming } from "../../../api/adapter.ts";

export const MAX_LENGTH = 4096;
/** Telegram's apps cut a long paste at the best break in the second half of a message, so a part can be this short. */
const SHORTEST_PART = 2000;

const user = z.object({
  id: z.number(),
  is_bot: z.boolean().optional(),
  first_name: z.string().optional(),
  username: z.string().optional(),
});
const file = z.object({
  file_id: z.string(),
  file_name: z.string().optional(),
  mime_type: z.string().optional(),
  file_size: z.number().optional(),
});
const links = z.array(z.object({ url: z.string().optional() })).optional();
const content = z.object({
  from: user.optional(),
  text: z.string().optional(),
  caption: z.string().optional(),
  entities: links,
  caption_entities: links,
  photo: z.array(file).optional(),
  document: file.optional(),
  audio: file.optional(),
  voice: file.optional(),
  video: file.optional(),
  video_note: file.optional(),
  sticker: z.object({ emoji: z.string().optional() }).optional(),
  location: z.unknown().optional(),
  venue: z.unknown().optional(),
  checklist: z.unknown().optional(),
  dice: z.unknown().optional(),
  contact: z.unknown().optional(),
  poll: z.unknown().optional(),
  story: z.unknown().optional(),
  rich_message: z.unknown().optional(),
});
type Content = z.infer<typeof content>;

const titled = z.object({ title: z.string().optional() });
const message = content.extend({
  message_id: z.number(),
  sender_chat: z.object({ id: z.number(), title: z.string().optional() }).optional(),
  is_automatic_forward: z.boolean().optional(),
  chat: z.object({ id: z.number(), type: z.string(), is_forum: z.boolean().optional() }),
  message_thread_id: z.number().optional(),
  is_topic_message: z.boolean().optional(),
  reply_to_message: content.extend({ forum_topic_created: z.object({}).optional() }).optional(),
  /** What it answers, if that is in another chat or topic. */
  external_reply: content.optional(),
  media_group_id: z.string().optional(),
  forward_origin: z
    .object({
      sender_user: user.optional(),
      sender_user_name: z.string().optional(),
      sender_chat: titled.optional(),
      chat: titled.optional(),
    })
    .optional(),
  quote: z.object({ text: z.string() }).optional(),
});
type Message = z.infer<typeof message>;

const press = z.object({ id: z.string(), from: user, message: message.optional(), data: z.string().optional() });

export const updateSchema = z.object({
  update_id: z.number(),
  message: message.optional(),
  callback_query: press.optional(),
});

export interface Bot {
  id: number;
  username(): Promise<string>;
}

export function readPress({ id, from, message, data }: z.infer<typeof press>): Incoming | undefined {
  if (!message || !data || from.is_bot) return undefined;
  return { id, place: placeOf(message), sender: senderOf(from), text: data, addressed: true, attachments: [] };
}

export async function readMessage(updateId: number, message: Message, bot: Bot): Promise<Incoming | undefined> {
  const sender = authorOf(message);
  const written = textOf(message);
  const attachments = attachmentsOf(message);
  if (!sender || (!written && attachments.length === 0)) return undefined;

  // Update ids start again after a quiet week, and message ids do not.
  const common = { id: `${updateId}:${message.chat.id}:${message.message_id}`, place: placeOf(message), sender };
  // A forward's words are another person's, so a command or a mention among them is not the sender's.
  if (message.forward_origin) {
    const { sender_user, sender_user_name, sender_chat, chat } = message.forward_origin;
    const quotedFrom = sender_user?.first_name ?? sender_user_name ?? (sender_chat ?? chat)?.title;
    return { ...common, text: "", quoted: written, quotedFrom, addressed: false, attachments, moreMayFollow: true };
  }

  const username = written.includes("@") ? await bot.username() : undefined;
  const commandedBot = written.match(/^\/[\w-]+@(\w+)/)?.[1];
  if (commandedBot && commandedBot.toLowerCase() !== username?.toLowerCase()) return undefined;
  const mention = new RegExp(`@(?:(?<=^/[\\w-]+@)|(?<!\\w@))${username}\\b`, "gi");
  const text = username ? written.replace(mention, "").trim() : written;
  // Every message in a topic is a reply to the notice that opened the topic.
  const answered = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const parent = answered ?? message.external_reply;
  const length = message.text?.length ?? 0;
  return {
    ...common,
    text: text === "/start" ? "/help" : text || (attachments.length ? "" : written),
    quoted: message.quote?.text ?? (parent && textOf(parent)),
    addressed: text !== written || parent?.from?.id === bot.id,
    attachments: [...attachments, ...(parent ? attachmentsOf(parent) : [])],
    moreMayFollow: length >= SHORTEST_PART || message.media_group_id !== undefined,
    isCut: length >= MAX_LENGTH && written.endsWith(message.text?.trimStart() ?? ""),
  };
}

/** Nobody, for a bot and for a post that Telegram copies from a channel into its discussion group. */
function authorOf({ from, sender_chat: chat, is_automatic_forward }: Message): Incoming["sender"] | undefined {
  if (is_automatic_forward) return undefined;
  // An anonymous admin writes as the group, and `from` is then a stand-in bot that all groups share.
  if (chat) return { id: String(chat.id), name: chat.title };
  return from && !from.is_bot ? senderOf(from) : undefined;
}

/** With the addresses behind its links, and as JSON what is neither text nor a file. */
function textOf(message: Content): string {
  const urls = (message.entities ?? message.caption_entities ?? []).flatMap(({ url }) => url ?? []);
  const { location, venue, checklist, dice, contact, poll, story, rich_message } = message;
  const sticker = message.sticker && (message.sticker.emoji ?? "no emoji");
  const links = urls.length ? urls : undefined;
  const shared = Object.entries({
    location,
    venue,
    checklist,
    dice,
    contact,
    poll,
    story,
    rich_message,
    sticker,
    links,
  });
  const notes = shared.flatMap(([kind, value]) => (value ? `[${kind}: ${JSON.stringify(value)}]` : []));
  return [message.text ?? message.caption ?? "", ...notes].join("\n").trim();
}

function placeOf({ chat, is_topic_message, message_thread_id }: Message): Incoming["place"] {
  return {
    to: String(chat.id),
    // Outside a forum, a chain of replies has a `message_thread_id` too.
    threadId: is_topic_message ? message_thread_id?.toString() : undefined,
    context: { kind: chat.type === "private" ? "direct" : "group", ...(chat.is_forum && { hasTopics: "true" }) },
  };
}

function senderOf(from: z.infer<typeof user>): Incoming["sender"] {
  return { id: String(from.id), name: from.first_name ?? from.username };
}

function attachmentsOf(message: Content): Attachment[] {
  // A photo comes in several sizes, the largest last.
  const largest = message.photo?.at(-1);
  const photo = largest && { ...largest, mime_type: "image/jpeg" };
  const voice = message.voice && { mime_type: "audio/ogg", ...message.voice };
  const { document, audio, video, video_note } = message;
  return Object.entries({ photo, document, audio, voice, video, video_note }).flatMap(([kind, it]) =>
    it ? [{ name: it.file_name ?? kind, mediaType: it.mime_type, bytes: it.file_size, ref: it.file_id }] : [],
  );
}
