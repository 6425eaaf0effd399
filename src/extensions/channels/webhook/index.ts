import { Buffer } from "node:buffer";
import { z } from "zod";
import type { Place, Transport } from "../../../api/adapter.ts";
import { checkSignature, signedHeaders } from "../../../net/signature.ts";
import type { ChatAdapter } from "../adapter.ts";
import type { WebhookSettings } from "../config/accounts.ts";
import { sha256 } from "../digest.ts";
import { parseJson, serviceId } from "../events.ts";
import { renderMessages } from "../markdown/split.ts";
import { commonStyle, ZERO_WIDTH_SPACE } from "../markdown/style.ts";
import { apiFetch, httpFailure, required, retryAfterHeader, serviceFetch } from "../service.ts";
import { ok, todo } from "../setup-steps.ts";
import { INLINE, readMessage } from "./events.ts";

const SERVICE = "The webhook";
const DEFAULT_LENGTH = 100_000;

/** The ways in which the chats that might stand behind the webhook call everyone. */
const CROWD_MENTION = /(?<![a-z0-9])(@\**|<!)(?=(?:everyone|here|channel|all|room)(?![a-z0-9]))/gi;

/** Many chats number their messages, and answer with null for what a message lacks. */
const ownId = z.union([serviceId, z.int().transform(String)]).nullish();
const ownIds = z.object({ messageId: ownId, threadId: ownId });

export function openAdapter(settings: WebhookSettings, transport: Transport): ChatAdapter {
  const secret = () => required(settings.secret, "webhook.secret");
  const request = apiFetch(SERVICE, transport);

  /** Gives the ids that the receiver chose, and the event's own for one that chose none. */
  async function post(type: string, key: string, place: Place | undefined, fields: object = {}) {
    const id = `msg_${sha256(key).slice(0, 32)}`;
    const body = JSON.stringify({ type, id, conversationId: place?.to, threadId: place?.threadId, ...fields });
    const headers = signedHeaders(secret(), id, body, transport.now());
    const response = await request(required(settings.url, "webhook.url"), { method: "POST", headers, body });
    if (!response.ok) throw httpFailure(SERVICE, response.status, await response.text(), retryAfterHeader(response));
    const chosen = ownIds.safeParse(await response.json().catch(() => undefined)).data;
    return { messageId: chosen?.messageId ?? id, threadId: chosen?.threadId ?? id };
  }

  return {
    async receive(event) {
      checkSignature(secret(), event);
      return {
        message: readMessage(event.headers.get("webhook-id") ?? "", parseJson(event.body)),
        acknowledge: (admitted) => Response.json({ accepted: admitted }, { status: admitted ? 202 : 200 }),
      };
    },
    async download({ ref }) {
      if (!ref.startsWith(INLINE)) return serviceFetch(SERVICE, transport)(ref);
      return new Response(Buffer.from(ref.slice(INLINE.length), "base64"));
    },
    render(markdown) {
      const limit = settings.textChunkLimit ?? DEFAULT_LENGTH;
      const whole = defuse(markdown.toWellFormed()).trim();
      if (whole.length <= limit) return whole ? [whole] : [];
      // Undoing an escape can make a mention, so each kind of text is defused as it is rendered.
      const style = { ...commonStyle, text: (raw: string) => commonStyle.text(defuse(raw)) };
      return renderMessages(whole, style, limit);
    },
    send: async (place, { key, text, buttons }) => (await post("message", key, place, { text, buttons })).messageId,
    async sendWithLinks(place, { key, text, buttons }, attachments) {
      await post("message", key, place, { text, buttons, attachments });
    },
    async edit(place, messageId, { key, text, buttons }) {
      await post("message.edit", key, place, { messageId, text, buttons });
    },
    async showTyping(place) {
      await post("typing", JSON.stringify([place.to, place.threadId, transport.now()]), place);
    },
    typingEveryMs: 10_000,
    createThread: async ({ to }, { name, key }) =>
      (await post("thread.create", key, { to }, { name: defuse(name) })).threadId,
    async setup({ url }) {
      await post("ping", `ping:${transport.now()}`, undefined);
      return {
        steps: [
          ok("channels.webhook.url took a signed ping."),
          ...(url ? [todo(`Post people's messages to ${url}.`)] : []),
        ],
      };
    },
  };
}

function defuse(text: string): string {
  return text.replace(CROWD_MENTION, `$1${ZERO_WIDTH_SPACE}`);
}
