import { z } from "zod";
import type { Attachment, Incoming } from "../../../api/adapter.ts";
import { parseEvent, serviceId } from "../events.ts";
import { errorSchema, reasonOf } from "./api.ts";
import type { News } from "./news.ts";

const media = z.object({
  id: z.string(),
  mime_type: z.string().optional(),
  filename: z.string().optional(),
  caption: z.string().optional(),
});
const choice = z.object({ id: z.string() }).optional();
const seconds = z.coerce.number();

const message = z.object({
  id: z.string(),
  timestamp: seconds,
  type: z.string(),
  from: serviceId.optional(),
  /** A person who goes by a username may come with this, and no number. */
  from_user_id: z.string().max(200).optional(),
  group_id: z.string().max(200).optional(),
  context: z
    .object({
      from: z.string().optional(),
      forwarded: z.boolean().optional(),
      frequently_forwarded: z.boolean().optional(),
    })
    .nullish(),
  text: z.object({ body: z.string() }).optional(),
  image: media.optional(),
  document: media.optional(),
  audio: media.optional(),
  video: media.optional(),
  /** A template's button. */
  button: z.object({ text: z.string() }).optional(),
  interactive: z.object({ button_reply: choice, list_reply: choice }).optional(),
  location: z.unknown().optional(),
  contacts: z.unknown().optional(),
  order: z.unknown().optional(),
});
type Message = z.infer<typeof message>;

const status = z.object({
  id: z.string(),
  status: z.string(),
  timestamp: seconds,
  recipient_id: z.string().optional(),
  recipient_user_id: z.string().optional(),
  group_id: z.string().optional(),
  biz_opaque_callback_data: z.string().optional(),
  errors: z.array(errorSchema).default([]),
});

const contact = z.object({
  wa_id: z.string().optional(),
  user_id: z.string().optional(),
  profile: z.object({ name: z.string().optional() }).optional(),
});

const value = z.object({
  metadata: z.object({ phone_number_id: z.string(), display_phone_number: z.string() }),
  contacts: z.array(contact).default([]),
  messages: z.array(message).default([]),
  statuses: z.array(status).default([]),
});
type Value = z.infer<typeof value>;

const change = z.object({ field: z.string().default("messages"), value: z.unknown() });
const envelope = z.object({ entry: z.array(z.object({ changes: z.array(change).default([]) })) });

/** Not a person's words to the agent. */
const SILENT_TYPES = new Set(["reaction", "system", "request_welcome"]);

/** One event may hold several messages, also for other numbers of the same app. */
export function readEvent(event: unknown, phoneNumberId: string, nowMs: number) {
  const changes = parseEvent(envelope, event).entry.flatMap((entry) => entry.changes);
  const all = changes.flatMap((it) => (it.field === "messages" ? parseEvent(value, it.value) : []));
  const values = all.filter(({ metadata }) => metadata.phone_number_id === phoneNumberId);
  const read = values.flatMap((within) =>
    within.messages.flatMap((it) => {
      const incoming = readMessage(it, within);
      return incoming ? { incoming, atMs: Math.min(nowMs, it.timestamp * 1000) } : [];
    }),
  );
  const news: News = {
    written: read.map(({ incoming, atMs }) => ({ to: incoming.place.to, atMs })),
    failures: values.flatMap(({ statuses }) => statuses.flatMap(failureIn)),
  };
  const isForOthers = all.some((it) => !values.includes(it) && it.messages.length > 0);
  return { messages: read.map(({ incoming }) => incoming), news, isForOthers };
}

function failureIn({
  id,
  timestamp,
  errors: [error = { code: 0 }],
  ...rest
}: z.infer<typeof status>): News["failures"] {
  const to = rest.group_id ?? rest.recipient_id ?? rest.recipient_user_id;
  if (rest.status !== "failed" || !to) return [];
  return [
    { id, to, atMs: timestamp * 1000, code: error.code, reason: reasonOf(error), mark: rest.biz_opaque_callback_data },
  ];
}

function readMessage(message: Message, { metadata, contacts }: Value): Incoming | undefined {
  const { id, group_id, context, interactive } = message;
  const from = message.from ?? message.from_user_id;
  if (!from || SILENT_TYPES.has(message.type)) return undefined;
  const name = contacts.find(({ wa_id, user_id }) => wa_id === from || user_id === from)?.profile?.name;
  const attachments = attachmentsOf(message);
  // The typing sign is shown in answer to a message.
  const place = { to: group_id ?? from, context: { kind: group_id ? "group" : "direct", messageId: id } } as const;
  const common = { id, place, sender: { id: from, name }, attachments };
  const pressed = (interactive?.button_reply ?? interactive?.list_reply)?.id;
  if (pressed) return { ...common, text: pressed, addressed: true };

  const written = textOf(message, attachments.length > 0);
  // A forward's words are another person's, so a command or a mention among them is not the sender's.
  if (context?.forwarded || context?.frequently_forwarded)
    return { ...common, text: "", quoted: written, addressed: false, moreMayFollow: true };
  const bot = metadata.display_phone_number.replace(/\D/g, "");
  const text = written.replace(new RegExp(`(?<!\\w)@${bot}\\b`, "g"), "").trim();
  return {
    ...common,
    text: text || (attachments.length ? "" : written),
    addressed: text !== written || context?.from === bot,
    // Nothing marks the parts of an album.
    moreMayFollow: ["image", "video", "document", "unsupported"].includes(message.type),
  };
}

function textOf(message: Message, hasFiles: boolean): string {
  const { text, button, image, document, video, location, contacts, order, type } = message;
  const notes = Object.entries({ location, contacts, order }).flatMap(([kind, it]) =>
    it ? `[${kind}: ${JSON.stringify(it)}]` : [],
  );
  const words = text?.body ?? button?.text ?? (image ?? document ?? video)?.caption ?? "";
  const written = [words, ...notes].join("\n").trim();
  return written || hasFiles ? written : `[A message of the type ${JSON.stringify(type)}, which cannot be shown]`;
}

function attachmentsOf({ image, document, audio, video }: Message): Attachment[] {
  return Object.entries({ image, document, audio, video }).flatMap(([kind, it]) =>
    it ? { name: it.filename ?? kind, mediaType: it.mime_type, ref: it.id } : [],
  );
}
