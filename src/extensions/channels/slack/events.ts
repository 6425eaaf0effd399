import { z } from "zod";
import type { Attachment, Incoming, Received } from "../../../api/adapter.ts";
import type { SlackSettings } from "../config/accounts.ts";
import { parseEvent, parseJson, quietly, serviceId } from "../events.ts";
import { channelsLimits } from "../limits.ts";
import { ChatFailure } from "../service.ts";
import { blocksSchema, plain, withBlocks } from "./blocks.ts";

/** Slack keeps `/status` and the like for itself, so the app has this one command, with ours as its first word. */
export const SLASH_COMMAND = "/covey";

const envelope = z.looseObject({
  type: z.string(),
  challenge: z.string().optional(),
  team_id: z.string().optional(),
  authorizations: z.array(z.object({ user_id: z.string(), is_bot: z.boolean().optional() })).optional(),
  event: z.looseObject({ type: z.string(), subtype: z.string().optional() }).optional(),
});

const file = z.object({
  id: z.string().optional(),
  file_access: z.string().optional(),
  name: z.string().nullish(),
  mimetype: z.string().optional(),
  subtype: z.string().optional(),
  size: z.number().optional(),
  url_private: z.string().optional(),
  url_private_download: z.string().optional(),
});
type File = z.infer<typeof file>;

/** What an event does not always say. */
export interface Lookups {
  botUserId(): Promise<string>;
  file(id: string): Promise<File | undefined>;
}

/** The preview of a link, a pasted table, or a message that is shared or forwarded. */
const attachment = z.object({
  is_msg_unfurl: z.boolean().optional(),
  is_share: z.boolean().optional(),
  author_name: z.string().nullish(),
  pretext: z.string().nullish(),
  title: z.string().nullish(),
  text: z.string().nullish(),
  fields: z.array(z.object({ title: z.string().nullish(), value: z.string().nullish() })).catch([]),
  blocks: blocksSchema,
  message_blocks: z.array(z.object({ message: z.object({ blocks: blocksSchema }) })).catch([]),
  files: z.array(file).default([]),
});

const messageEvent = z.object({
  type: z.string(),
  channel: serviceId,
  user: serviceId.optional(),
  user_profile: z.object({ real_name: z.string().optional() }).optional(),
  bot_id: z.string().nullish(),
  text: z.string().default(""),
  ts: serviceId,
  thread_ts: serviceId.optional(),
  parent_user_id: z.string().optional(),
  attachments: z.array(attachment).default([]),
  blocks: blocksSchema,
  files: z.array(file).default([]),
});

const slashCommand = z.object({
  command: z.string(),
  text: z.string().default(""),
  trigger_id: z.string(),
  team_id: z.string().optional(),
  channel_id: serviceId,
  user_id: serviceId,
  user_name: z.string().optional(),
});

const blockActions = z.object({
  type: z.literal("block_actions"),
  trigger_id: z.string(),
  team: z.object({ id: z.string() }).nullish(),
  user: z.object({ id: serviceId, username: z.string().optional() }),
  channel: z.object({ id: serviceId }),
  message: z.object({ thread_ts: serviceId.optional() }).optional(),
  actions: z.tuple([z.object({ value: z.string() })], z.unknown()),
});

/** The other subtypes are edits, deletions, joins and bots' messages. */
const WRITTEN_BY_PEOPLE = new Set([undefined, "file_share", "thread_broadcast", "me_message"]);

export async function readEvent(body: string, settings: SlackSettings, lookUp: Lookups): Promise<Received> {
  const { type, challenge, event, team_id, authorizations } = parseEvent(envelope, parseJson(body));
  if (type === "url_verification") return { acknowledge: () => Response.json({ challenge }) };
  if (!event || !["message", "app_mention"].includes(event.type) || !WRITTEN_BY_PEOPLE.has(event.subtype)) {
    return quietly();
  }
  const message = parseEvent(messageEvent, event);
  if (!message.user || message.bot_id) return quietly();
  const bot = authorizations?.find((it) => it.is_bot !== false)?.user_id ?? (await lookUp.botUserId());
  if (message.user === bot) return quietly();

  const unmentioned = message.text.replace(/<@(\w+)(?:\|[^<>]*)?>/g, (mention, id) => (id === bot ? "" : mention));
  const place = placeOf(message.channel, team_id, message.thread_ts);
  const shared = message.attachments.filter((it) => it.is_msg_unfurl || it.is_share);
  const quoted = shared.map(textOfShared).filter(Boolean).join("\n\n");
  const pasted = message.attachments.flatMap((it) => (shared.includes(it) ? [] : it.blocks));
  const blocks = [...message.blocks, ...pasted.filter(({ type }) => type === "table")];
  // The rich text of a bare mention would bring that mention back.
  const further = message.text ? blocks.filter(({ type }) => type !== "rich_text") : blocks;
  const text = withBlocks(plain(unmentioned.trim()), further) || plain(message.text);
  const files = [...message.files, ...shared.flatMap((it) => it.files)];
  if (!text && !quoted && files.length === 0) return quietly();
  const { replyToBot = true, threadParticipation = true } = settings.implicitMentions ?? {};
  const staysInPlace = place.context.kind === "direct" || place.threadId || settings.replyToMode === "off";
  return quietly({
    // Retries share an `event_id`, but a mention's `message` and `app_mention` do not. All share this.
    id: `${message.channel}:${message.ts}`,
    place,
    opensThread: staysInPlace ? undefined : message.ts,
    sender: { id: message.user, name: message.user_profile?.real_name },
    text,
    quoted,
    addressed:
      event.type === "app_mention" || unmentioned !== message.text || (replyToBot && message.parent_user_id === bot),
    followsUp: threadParticipation && place.threadId !== undefined,
    attachments: await Promise.all(
      files.map(async (it, index) =>
        attachmentOf(index < channelsLimits.chatAttachments ? await inFull(it, lookUp) : it),
      ),
    ),
  });
}

function textOfShared(shared: z.infer<typeof attachment>): string {
  const blocks = [...shared.blocks, ...shared.message_blocks.flatMap((it) => it.message.blocks)];
  const fields = shared.fields.map(({ title, value }) => `${title ?? ""}: ${value ?? ""}`);
  const written = [shared.pretext, shared.title, shared.text, ...fields].filter(Boolean).join("\n");
  const text = withBlocks(plain(written), blocks);
  return text && shared.author_name ? `${shared.author_name}: ${text}` : text;
}

/** In a channel that is shared with another workspace, an event has only a file's id. */
async function inFull(given: File, lookUp: Lookups): Promise<File> {
  if (given.file_access !== "check_file_info" || !given.id) return given;
  try {
    return (await lookUp.file(given.id)) ?? given;
  } catch (error) {
    // The message still counts. After a failure that may pass, Slack sends the event again.
    if (error instanceof ChatFailure && error.permanent) return given;
    throw error;
  }
}

function attachmentOf({ name, mimetype, subtype, size, url_private, url_private_download }: File): Attachment {
  // A voice clip can be labelled as a video.
  const mediaType = subtype === "slack_audio" ? mimetype?.replace(/^video/, "audio") : mimetype;
  return { name: name ?? "file", mediaType, bytes: size, ref: url_private_download ?? url_private ?? "" };
}

/** Slash commands and presses of buttons come as forms. */
export function readForm(form: URLSearchParams): Received {
  const payload = form.get("payload");
  if (payload) return quietly(readPress(parseJson(payload)));
  if (form.has("ssl_check")) return quietly();
  const slash = parseEvent(slashCommand, Object.fromEntries(form));
  const words = plain(slash.text).trim();
  const text = slash.command === SLASH_COMMAND ? `/${words.replace(/^\//, "") || "help"}` : `${slash.command} ${words}`;
  return {
    message: {
      id: slash.trigger_id,
      place: placeOf(slash.channel_id, slash.team_id),
      sender: { id: slash.user_id, name: slash.user_name },
      text: text.trim(),
      addressed: true,
      attachments: [],
    },
    acknowledge: (admitted) =>
      admitted ? new Response(null) : Response.json({ response_type: "ephemeral", text: "You may not use this here." }),
  };
}

function readPress(payload: unknown): Incoming | undefined {
  const press = blockActions.safeParse(payload).data;
  if (!press) return undefined;
  return {
    id: press.trigger_id,
    place: placeOf(press.channel.id, press.team?.id, press.message?.thread_ts),
    sender: { id: press.user.id, name: press.user.username },
    text: press.actions[0].value,
    addressed: true,
    attachments: [],
  };
}

/** The id decides the kind, because `app_mention`, commands and presses do not say it, and all must agree. */
function placeOf(channel: string, spaceId?: string, threadId?: string): Incoming["place"] {
  return {
    to: channel,
    threadId,
    context: { kind: channel.startsWith("D") ? "direct" : "channel", ...(spaceId && { spaceId }) },
  };
}
