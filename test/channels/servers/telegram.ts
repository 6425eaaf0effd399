import { json, PERSON, type Posted, RETRY_AFTER_SECONDS, type Signing, startChatServer, type Written } from "./base.ts";

const TOKEN = "777:telegram-token";
const SECRET = "telegram-webhook-secret";
const BOT = { id: 777, is_bot: true, first_name: "Covey", username: "covey_bot", can_read_all_group_messages: true };
const TAG = /<(\/?)(b|i|s|a|code|pre|blockquote)(?: (?:href|class)="[^"<>]*")?>/g;

/** The text that Telegram shows for this HTML, or nothing if it would refuse it. */
export function telegramText(html: string): string | undefined {
  const open: string[] = [];
  for (const [, closing, name] of html.matchAll(TAG)) {
    if (!closing) open.push(name);
    else if (open.pop() !== name) return undefined;
  }
  const text = html.replace(TAG, "");
  if (open.length > 0 || /[<>]|&(?!(lt|gt|amp|quot);)/.test(text)) return undefined;
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&quot;", '"').replaceAll("&amp;", "&");
}

const ok = (result) => json({ ok: true, result });
const refuse = (error_code, description, parameters?) =>
  json({ ok: false, error_code, description, parameters }, error_code);

/** The Bot API, with one forum. */
export async function startTelegram() {
  const group = "-1001234";
  const bot = { webhook: undefined, commands: [], updates: [], polls: 0, rivalPoller: false, canManageTopics: true };
  let wakePoll = () => {};

  function write({ text, parse_mode, reply_markup }, store) {
    const shown = parse_mode === "HTML" ? telegramText(text) : text;
    const buttons = reply_markup?.inline_keyboard.flat() ?? [];
    if (shown === undefined) return refuse(400, "Bad Request: can't parse entities");
    if (!shown.trim()) return refuse(400, "Bad Request: message text is empty");
    if (shown.length > 4096) return refuse(400, "Bad Request: message is too long");
    if (buttons.some((it) => Buffer.byteLength(it.callback_data) > 64))
      return refuse(400, "Bad Request: BUTTON_DATA_INVALID");
    const pingsCrowd = text.includes('href="tg:');
    return store({ text, pingsCrowd, buttons: buttons.map((it) => ({ label: it.text, command: it.callback_data })) });
  }

  const placeOf = (args) => ({ to: String(args.chat_id), threadId: args.message_thread_id?.toString() });
  function refusalOf(args) {
    const fault = server.takeFault();
    if (fault === "rateLimit") return refuse(429, "Too Many Requests", { retry_after: RETRY_AFTER_SECONDS });
    if (fault === "outage") return { status: 502, body: "<html>Bad Gateway</html>" };
    if (Number(args.message_thread_id) === 1) return refuse(400, "Bad Request: message thread not found");
    if (fault === "forbidden") return refuse(403, "Forbidden: bot was blocked by the user");
  }
  function takeFile(args, { name, content }, kind: string) {
    if (content.length === 0) return refuse(400, "Bad Request: file must be non-empty");
    server.uploads.push({ ...placeOf(args), name, content, kind });
    return ok({ message_id: Number(server.nextId()) });
  }
  const methods = {
    getMe: () => ok(BOT),
    getChat: ({ chat_id }) => ok({ id: Number(chat_id), type: "supergroup", is_forum: true }),
    getChatMember: () => ok({ status: "administrator", can_manage_topics: bot.canManageTopics }),
    getFile: ({ file_id }) => ok({ file_id, file_path: `documents/${file_id}` }),
    getWebhookInfo: () => ok({ url: bot.webhook?.url ?? "" }),
    setWebhook: (args) =>
      /^[\w-]{1,256}$/.test(args.secret_token)
        ? ok(Boolean(Object.assign(bot, { webhook: args })))
        : refuse(400, "Bad Request: secret token contains unallowed characters"),
    setMyCommands: ({ commands }) =>
      commands.every((it) => /^[a-z0-9_]{1,32}$/.test(it.command) && it.description)
        ? ok(Boolean(Object.assign(bot, { commands })))
        : refuse(400, "Bad Request: BOT_COMMAND_INVALID"),
    answerCallbackQuery: () => ok(true),
    sendChatAction: (args) => ok(Boolean(server.typing.push(placeOf(args)))),
    sendDocument: (args) => refusalOf(args) ?? takeFile(args, args.document, "document"),
    sendPhoto: (args) =>
      /^(\x89PNG|\xff\xd8)/.test(args.photo.content.toString("latin1"))
        ? (refusalOf(args) ?? takeFile(args, args.photo, "photo"))
        : refuse(400, "Bad Request: IMAGE_PROCESS_FAILED"),
    sendMessage(args) {
      const refusal = refusalOf(args);
      if (refusal) return refusal;
      return write(args, (content) => {
        const id = server.nextId();
        server.messages.push({ id, ...placeOf(args), ...content });
        return ok({ message_id: Number(id) });
      });
    },
    editMessageText: (args) =>
      write(args, (content) => {
        const message = server.messages.find((it) => it.id === String(args.message_id));
        if (!message) return refuse(400, "Bad Request: message to edit not found");
        const before = JSON.stringify(message);
        const changed = JSON.stringify(Object.assign(message, content)) !== before;
        return changed ? ok({ message_id: args.message_id }) : refuse(400, "Bad Request: message is not modified");
      }),
    createForumTopic({ chat_id, name }) {
      if (!bot.canManageTopics) return refuse(400, "Bad Request: not enough rights to create a topic");
      const id = server.nextId();
      server.threads.push({ id, to: String(chat_id), name });
      return ok({ message_thread_id: Number(id), name });
    },
    async getUpdates({ offset = 0, timeout = 0 }) {
      bot.polls++;
      if (bot.webhook) return refuse(409, "Conflict: can't use getUpdates method while webhook is active");
      if (bot.rivalPoller) return refuse(409, "Conflict: terminated by other getUpdates request");
      bot.updates = bot.updates.filter((update) => update.update_id >= offset);
      if (timeout && bot.updates.length === 0) await new Promise((resolve) => (wakePoll = resolve));
      return ok(bot.updates);
    },
  };

  const server = await startChatServer(({ url, body, form }) => {
    if (url.pathname.startsWith(`/file/bot${TOKEN}/documents/`)) return server.file(url.pathname.split("/").at(-1));
    const [, token, method] = url.pathname.match(/^\/bot(.*)\/(\w+)$/) ?? [];
    if (token !== TOKEN) return refuse(401, "Unauthorized");
    return methods[method]?.(form ?? JSON.parse(body || "{}")) ?? refuse(404, "Not Found");
  });

  const messageIn = (to: string, threadId?: string) => ({
    message_id: Number(server.nextId()),
    date: Math.floor(Date.now() / 1000),
    chat: to.startsWith("-")
      ? { id: Number(to), type: "supergroup", is_forum: true }
      : { id: Number(to), type: "private" },
    ...(threadId && {
      message_thread_id: Number(threadId),
      is_topic_message: true,
      reply_to_message: { message_id: Number(threadId), from: BOT, forum_topic_created: { name: "topic" } },
    }),
  });
  const userOf = (id: string, is_bot = false) => ({ id: Number(id), is_bot, first_name: `user${id}` });

  function update({ text, from = PERSON, direct, to = direct ? from : group, threadId, mention, bot, file }: Written) {
    const written = mention ? `@${BOT.username} ${text}` : text;
    const document = file && { file_id: server.addFile(file.content), file_name: file.name, mime_type: file.mediaType };
    const content = document ? { caption: written, document } : { text: written };
    const message = { ...messageIn(to, threadId), from: userOf(from, bot), ...content };
    return { update_id: Number(server.nextId()), message };
  }
  const pressOf = ({ to, threadId }: Posted, data: string, from = PERSON) => ({
    update_id: Number(server.nextId()),
    callback_query: { id: server.nextId(), from: userOf(from), message: messageIn(to, threadId), data },
  });
  function hold(update: object) {
    bot.updates.push(update);
    wakePoll();
  }
  const sign = (update: object, { wrongKey }: Signing = {}) => ({
    headers: { "content-type": "application/json", "x-telegram-bot-api-secret-token": wrongKey ? "wrong" : SECRET },
    body: JSON.stringify(update),
  });

  return {
    ...server,
    channel: "telegram",
    maxLength: 4096,
    group,
    bot,
    update,
    sign,
    credentials: { botToken: TOKEN, webhookSecret: SECRET, apiRoot: server.url },
    listing: (room = {}) => ({ groups: { [group]: room } }),
    newThread: server.nextId,
    event: (written: Written, signing?: Signing) => sign(update(written), signing),
    press: (message: Posted, data: string, from?: string) => sign(pressOf(message, data, from)),
    /** Holds an update for `getUpdates`. */
    queue: (written: Written) => hold(update(written)),
    queuePress: (message: Posted, data: string, from?: string) => hold(pressOf(message, data, from)),
  };
}
