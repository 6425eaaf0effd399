import { z } from "zod";
import type { Incoming } from "../../../api/adapter.ts";
import { parseEvent, serviceId } from "../events.ts";

const attachment = z
  .object({
    name: z.string(),
    mediaType: z.string().optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    base64: z.base64().optional(),
  })
  .refine((it) => (it.url === undefined) !== (it.base64 === undefined), "An attachment has either url or base64.");

export const messageSchema = z
  .object({
    conversationId: serviceId.describe("Answers go there"),
    threadId: serviceId.nullish().describe("A thread in the conversation"),
    kind: z
      .enum(["direct", "group", "channel"])
      .default("direct")
      .describe("It decides the session and the access rules"),
    sender: z
      .object({ id: serviceId, name: z.string().optional(), bot: z.boolean().optional() })
      .describe("Only `id` is needed. A message of a bot starts nothing"),
    text: z.string().default("").describe("The message, or a chat command"),
    mentioned: z.boolean().default(false).describe("Whether a message in a group addresses the bot"),
    attachments: z.array(attachment).default([]).describe("Each is `{name, mediaType?}` with `url` or `base64`"),
  })
  .refine((it) => it.text.trim() || it.attachments.length, "A message has text or attachments.");

export const INLINE = "base64:";

export function readMessage(id: string, event: unknown): Incoming | undefined {
  const { conversationId, threadId, kind, sender, text, mentioned, attachments } = parseEvent(messageSchema, event);
  if (sender.bot) return undefined;
  return {
    id,
    place: { to: conversationId, threadId: threadId ?? undefined, context: { kind } },
    sender: { id: sender.id, name: sender.name },
    text: text.trim(),
    addressed: mentioned,
    attachments: attachments.map(({ name, mediaType, url, base64 }) => ({
      name,
      mediaType,
      ref: url ?? INLINE + base64,
    })),
  };
}
