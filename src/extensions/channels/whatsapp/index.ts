import type { Outgoing, Place, Transport } from "../../../api/adapter.ts";
import { badSignature } from "../../../net/signature.ts";
import type { ChatAdapter } from "../adapter.ts";
import type { WhatsAppSettings } from "../config/accounts.ts";
import { hmacSha256, sameSecret } from "../digest.ts";
import { parseJson, quietly } from "../events.ts";
import { renderMessages } from "../markdown/split.ts";
import { ChatFailure, formWith, required, serviceFetch } from "../service.ts";
import { apiRootOf, authorization, graphApi, numberOf } from "./api.ts";
import { BODY_LENGTH, interactiveOf, recipientOf, uploadKind, whatsappStyle } from "./content.ts";
import { readEvent } from "./events.ts";
import { setUpWhatsApp } from "./setup.ts";

const MAX_LENGTH = 4096;
const MEDIA_ORIGIN = /^https:\/\/[\w.-]+\.(fbsbx\.com|fbcdn\.net)$/;

export function openAdapter(settings: WhatsAppSettings, transport: Transport): ChatAdapter {
  const call = graphApi(settings, transport);
  const post = <T>(fields: object) =>
    call<T>("POST", `${numberOf(settings)}/messages`, { messaging_product: "whatsapp", ...fields });

  async function deliver(place: Place, type: string, content: object): Promise<string> {
    const message = { ...recipientOf(place), type, [type]: content, biz_opaque_callback_data: place.context?.mark };
    const { messages } = await post<{ messages?: { id: string }[] }>(message);
    return messages?.[0]?.id ?? "";
  }

  async function send(place: Place, { text, buttons: offered = [] }: Outgoing): Promise<string> {
    // A group takes no interactive message. A request for approval also names its commands in its text.
    const buttons = recipientOf(place).recipient_type === "group" ? [] : offered;
    if (buttons.length > 0 && text.length <= BODY_LENGTH)
      return deliver(place, "interactive", interactiveOf(text, buttons));
    const id = await deliver(place, "text", { body: text, preview_url: false });
    return buttons.length > 0 ? deliver(place, "interactive", interactiveOf("Your answer:", buttons)) : id;
  }

  return {
    async receive({ headers, body }) {
      const expected = hmacSha256(required(settings.appSecret, "whatsapp.appSecret"), body);
      if (!sameSecret(headers.get("x-hub-signature-256") ?? "", `sha256=${expected}`))
        throw badSignature("The signature does not match channels.whatsapp.appSecret.");
      const { messages, news, isForOthers } = readEvent(parseJson(body), numberOf(settings), transport.now());
      const dropped = isForOthers ? "It is for another number than channels.whatsapp.phoneNumberId." : undefined;
      return { ...quietly(messages[0]), further: messages.slice(1), news, dropped };
    },
    async download({ ref }) {
      const path = `${encodeURIComponent(ref)}?phone_number_id=${numberOf(settings)}`;
      const { url } = await call<{ url: string }>("GET", path);
      const origin = URL.parse(url)?.origin ?? "";
      if (!MEDIA_ORIGIN.test(origin) && origin !== new URL(apiRootOf(settings)).origin)
        throw new ChatFailure("The file is not stored in WhatsApp.", { permanent: true });
      return serviceFetch("WhatsApp", transport)(url, { headers: authorization(settings) });
    },
    render: (markdown) =>
      renderMessages(markdown, whatsappStyle, Math.min(MAX_LENGTH, settings.textChunkLimit ?? MAX_LENGTH)),
    send,
    // WhatsApp lets no business edit a message, so the new text follows the old.
    async edit(place, _, message) {
      await send(place, message);
    },
    async sendFile(place, file) {
      const { kind, type } = uploadKind(file.mediaType);
      const form = formWith("file", { ...file, mediaType: type }, { messaging_product: "whatsapp", type });
      const { id } = await call<{ id: string }>("POST", `${numberOf(settings)}/media`, form);
      await deliver(place, kind, kind === "document" ? { id, filename: file.name } : { id });
    },
    async sendTemplate(place) {
      const name = required(settings.template?.name, "whatsapp.template");
      const language = { policy: "deterministic", code: settings.template?.language };
      await deliver(place, "template", { name, language });
    },
    async showTyping({ context }) {
      // The sign comes only with a read receipt.
      if (!context?.messageId || settings.sendReadReceipts === false) return;
      await post({ status: "read", message_id: context.messageId, typing_indicator: { type: "text" } });
    },
    typingEveryMs: 20_000,
    createThread: () => Promise.reject(new ChatFailure("WhatsApp has no threads.", { permanent: true })),
    setup: (plan) => setUpWhatsApp(settings, call, plan),
  };
}
