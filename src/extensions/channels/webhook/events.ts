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

const message = z
  .object({
    conversationId: serviceId,
    threadId: serviceId.nullish(),
    kind: z.enum(["direct", "group", "channel"]).default("direct"),
    sender: z.object({ id: serviceId, name: z.string().optional(), bot: z.boolean().optional() }),
    text: z.string().default(""),
    mentioned: z.boolean().default(false),
    attachments: z.array(attachment).default([]),
  })
  .refine((it) => it.text.trim() || it.attachments.length, "A message has text or attachments.");

export const INLINE = "base64:";

export function readMessage(id: string, event: unknown): Incoming | undefined {
  const { conversationId, threadId, kind, sender, text, mentioned, attachments } = parseEvent(message, event);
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
