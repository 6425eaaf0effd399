import type { Button, Place } from "../../../api/adapter.ts";
import { whatsappId } from "../../../policy/senders.ts";
import { wholeCharacters } from "../../../text/cut.ts";
import { fenced, markedWith, quoteLines, type Style } from "../markdown/style.ts";

/** WhatsApp has no escapes, no links with a label, and no way for a text to ping anyone. */
export const whatsappStyle: Style = {
  text: (raw) => raw,
  code: (raw) => `\`${raw.replaceAll("`", "ˋ")}\``,
  codeBlock: (raw) => fenced(raw),
  link: (inner, href, bare) => (bare ? href : `${inner} (${href})`),
  bold: markedWith("*"),
  italic: markedWith("_"),
  strike: markedWith("~"),
  quote: quoteLines,
};

/** The text of a message with buttons. */
export const BODY_LENGTH = 1024;
const REPLY_BUTTONS = 3;
const TITLE_LENGTH = 20;
/** The id of a person who has not shared their number, such as `US.123`. */
const USER_ID = /^[A-Z]{2}\.[\w.]+$/;

export function recipientOf(place: Place): { recipient_type: "individual" | "group"; to?: string; recipient?: string } {
  const to = whatsappId(place.to);
  if (USER_ID.test(to)) return { recipient_type: "individual", recipient: to };
  return { recipient_type: /^\d+$/.test(to) ? "individual" : "group", to };
}

/** More buttons than fit under a message open as a list. */
export function interactiveOf(text: string, buttons: Button[]): object {
  const choices = buttons.map(({ label, command }) => ({
    id: command,
    title: label.slice(0, wholeCharacters(label, TITLE_LENGTH)),
  }));
  return buttons.length <= REPLY_BUTTONS
    ? { type: "button", body: { text }, action: { buttons: choices.map((reply) => ({ type: "reply", reply })) } }
    : { type: "list", body: { text }, action: { button: "Choose", sections: [{ rows: choices }] } };
}

/** WhatsApp takes only listed types. Of all texts it lists `text/plain`, which keeps the file's own name. */
export function uploadKind(mediaType: string): { kind: "image" | "audio" | "video" | "document"; type: string } {
  if (/^image\/(png|jpeg)$/.test(mediaType)) return { kind: "image", type: mediaType };
  if (/^audio\/(aac|mp4|mpeg|ogg)$/.test(mediaType)) return { kind: "audio", type: mediaType };
  if (mediaType === "video/mp4") return { kind: "video", type: mediaType };
  return { kind: "document", type: /^text\/|[/+](json|xml)$/.test(mediaType) ? "text/plain" : mediaType };
}
