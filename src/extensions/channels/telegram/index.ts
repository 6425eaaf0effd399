import type { Adapter, Outgoing, Place, Transport } from "../../../api/adapter.ts";
import { badSignature } from "../../../net/signature.ts";
import type { TelegramSettings } from "../config/accounts.ts";
import { sameSecret } from "../digest.ts";
import { parseEvent, parseJson, quietly } from "../events.ts";
import { renderMessages } from "../markdown/split.ts";
import { GENERAL_TOPIC } from "../rooms.ts";
import { ChatFailure, createCache, formWith, serviceFetch } from "../service.ts";
import { apiRootOf, botApi, SECRET_HEADER, tokenOf, upload, webhookSecretOf } from "./api.ts";
import { setUpTelegram } from "./setup.ts";
import { telegramStyle } from "./style.ts";
import { type Bot, MAX_LENGTH, readMessage, readPress, updateSchema } from "./updates.ts";

const PHOTO_TYPES = ["image/png", "image/jpeg"];
/** Telegram drops a message's further tags without an error, and a link's address goes with its tag. */
const MAX_TAGS = 100;

const usernames = createCache<string>();

export function openAdapter(settings: TelegramSettings, transport: Transport): Adapter {
  const call = botApi(settings, transport);
  const token = tokenOf(settings);
  const bot: Bot = {
    id: Number.parseInt(token, 10),
    username: () => usernames(apiRootOf(settings) + token, async () => (await call((api) => api.getMe())).username),
  };
  const formatting = ({ buttons }: Outgoing) => ({
    parse_mode: "HTML" as const,
    link_preview_options: { is_disabled: !settings.linkPreview },
    reply_markup: buttons?.length
      ? { inline_keyboard: [buttons.map(({ label, command }) => ({ text: label, callback_data: command }))] }
      : undefined,
  });

  return {
    async receive({ headers, body }) {
      if (!sameSecret(headers.get(SECRET_HEADER) ?? "", webhookSecretOf(settings))) {
        throw badSignature("The secret token is wrong. Run: covey channels setup telegram");
      }
      const { update_id, message, callback_query: press } = parseEvent(updateSchema, parseJson(body));
      if (!press) return quietly(message && (await readMessage(update_id, message, bot)));
      // Telegram takes a call as the webhook's answer. This one stops the button's spinner.
      const answer = { method: "answerCallbackQuery", callback_query_id: press.id };
      return {
        message: readPress(press),
        acknowledge: (admitted) => Response.json(admitted ? answer : { ...answer, text: "You may not use this." }),
      };
    },
    async download({ ref }) {
      const { file_path } = await call((api) => api.getFile(ref));
      return serviceFetch("Telegram", transport)(`${apiRootOf(settings)}/file/bot${token}/${file_path}`);
    },
    render: (markdown) =>
      renderMessages(
        markdown,
        telegramStyle,
        Math.min(MAX_LENGTH, settings.textChunkLimit ?? MAX_LENGTH),
        keepsItsTags,
      ),
    async send(place, message) {
      const options = { ...topicOf(place), ...formatting(message) };
      return String((await call((api) => api.sendMessage(chatOf(place), message.text, options))).message_id);
    },
    async edit(place, id, message) {
      try {
        await call((api) => api.editMessageText(chatOf(place), Number(id), message.text, formatting(message)));
      } catch (error) {
        if (!(error instanceof ChatFailure && error.message.includes("message is not modified"))) throw error;
      }
    },
    async sendFile(place, file) {
      const fields = { chat_id: chatOf(place), ...topicOf(place) };
      try {
        if (PHOTO_TYPES.includes(file.mediaType))
          return await upload(settings, transport, "sendPhoto", formWith("photo", file, fields));
      } catch (error) {
        // A photo has limits on its size and its shape that a document does not have.
        if (!(error instanceof ChatFailure && error.permanent)) throw error;
      }
      await upload(settings, transport, "sendDocument", formWith("document", file, fields));
    },
    async showTyping(place) {
      // Unlike a message, the typing indicator must name the General topic to show there.
      const topic = place.threadId ?? (place.context?.hasTopics && GENERAL_TOPIC);
      const options = topic ? { message_thread_id: Number(topic) } : {};
      await call((api) => api.sendChatAction(chatOf(place), "typing", options));
    },
    typingEveryMs: 4500,
    async createThread(place, { name }) {
      return String((await call((api) => api.createForumTopic(chatOf(place), name))).message_thread_id);
    },
    setup: (plan) => setUpTelegram(settings, call, plan),
  };
}

function keepsItsTags(html: string): boolean {
  return html.split("</").length - 1 <= MAX_TAGS;
}

function chatOf({ to }: Place): number | string {
  const id = to.replace(/^user:/, "");
  return /^-?\d+$/.test(id) ? Number(id) : id;
}

function topicOf({ threadId }: Place): { message_thread_id?: number } {
  return threadId && threadId !== GENERAL_TOPIC ? { message_thread_id: Number(threadId) } : {};
}
