import { createHmac } from "node:crypto";
import {
  json,
  nowSeconds,
  PERSON,
  type Posted,
  RETRY_AFTER_SECONDS,
  type Signing,
  startChatServer,
  type Written,
} from "./base.ts";

const TOKEN = "xoxb-slack-token";
const SECRET = "slack-signing-secret";
const BOT = "UBOT";
const TEAM = "T1";

const refuse = (error: string) => json({ ok: false, error });

/** The Web API, with one workspace. */
export async function startSlack() {
  const group = "C100";
  const app = {
    scopes:
      "app_mentions:read,channels:history,channels:read,chat:write,commands,files:read,groups:history,groups:read,im:history,mpim:history,files:write,im:write",
  };
  const pending = new Map();
  const nextTs = () => `1700000000.00${server.nextId()}`;

  function write(args, store) {
    const blocks = JSON.parse(args.blocks ?? "[]");
    const section = blocks.find((block) => block.type === "section")?.text;
    if (!args.text) return refuse("no_text");
    if (args.text.length > 4000) return refuse("msg_too_long");
    if (section?.text.length > 3000) return refuse("invalid_blocks");
    const namesAreLinked = args.link_names === "true" || args.parse === "full" || (section && !section.verbatim);
    const buttons = blocks.flatMap((block) => block.elements ?? []);
    if (
      buttons.length > 25 ||
      buttons.some((it) => !it.text.text || it.text.text.length > 75 || it.value.length > 2000)
    )
      return refuse("invalid_blocks");
    return store({
      text: args.text,
      pingsCrowd: args.text.includes("<!") || Boolean(namesAreLinked && /@(here|channel|everyone)/.test(args.text)),
      buttons: buttons.map((it) => ({ label: it.text.text, command: it.value })),
    });
  }

  const methods = {
    "auth.test": () =>
      json({ ok: true, user: "covey", user_id: BOT, team: "Example" }, 200, { "x-oauth-scopes": app.scopes }),
    "conversations.info": ({ channel }) =>
      json({ ok: true, channel: { id: channel, name: "general", is_member: true } }),
    "files.info": ({ file }) =>
      server.file(file).status === 200
        ? json({ ok: true, file: { id: file, name: "notes.txt", url_private: `${server.url}/files/${file}` } })
        : refuse("file_not_found"),
    "conversations.open": ({ users }) => json({ ok: true, channel: { id: `D${users}` } }),
    "files.getUploadURLExternal"({ filename, length }) {
      const file_id = `F${server.nextId()}`;
      pending.set(file_id, { name: filename, length: Number(length) });
      return json({ ok: true, file_id, upload_url: `${server.url}/upload/${file_id}` });
    },
    "files.completeUploadExternal"({ files, channel_id, thread_ts }) {
      const { name, length, content } = pending.get(JSON.parse(files)[0].id);
      if (server.takeFault()) return refuse("not_in_channel");
      if (content?.length !== length) return refuse("file_not_found");
      if (!/^[CGD]/.test(channel_id)) return refuse("invalid_arguments");
      server.uploads.push({ to: channel_id, threadId: thread_ts, name, content });
      return json({ ok: true });
    },
    "assistant.threads.setStatus"({ channel_id, thread_ts, status }) {
      if (status) server.typing.push({ to: channel_id, threadId: thread_ts });
      return thread_ts ? json({ ok: true }) : refuse("invalid_thread_ts");
    },
    "chat.postMessage"(args) {
      const fault = server.takeFault();
      if (fault === "rateLimit")
        return json({ ok: false, error: "ratelimited" }, 429, { "retry-after": RETRY_AFTER_SECONDS });
      if (fault) return refuse(fault === "outage" ? "service_unavailable" : "not_in_channel");
      return write(args, (content) => {
        const ts = nextTs();
        // A user's id stands for the direct chat, whose own id an edit needs.
        const channel = args.channel.replace(/^(?=[U\d])/, "D");
        server.messages.push({ id: ts, to: channel, threadId: args.thread_ts, ...content });
        // Any message outside a thread is the start of one.
        if (!args.thread_ts) server.threads.push({ id: ts, to: args.channel, name: args.text });
        return json({ ok: true, channel, ts });
      });
    },
    "chat.update"(args) {
      const message = server.messages.find((it) => it.id === args.ts && it.to === args.channel);
      if (!message) return refuse("message_not_found");
      if (Buffer.byteLength(args.text ?? "") > 4000) return refuse("msg_too_long");
      return write(args, (content) => {
        // Blocks that an edit leaves out stay.
        Object.assign(message, content, args.blocks ? {} : { buttons: message.buttons });
        return json({ ok: true, ts: args.ts });
      });
    },
  };

  const server = await startChatServer(({ url, headers, body, bytes }) => {
    const [, area, name] = url.pathname.split("/");
    if (area === "upload") return Object.assign(pending.get(name), { content: bytes }) && { status: 200, body: "OK" };
    if (headers.authorization !== `Bearer ${TOKEN}`) return refuse("invalid_auth");
    if (area === "files" && !app.scopes.includes("files:read"))
      return { status: 200, headers: { "content-type": "text/html; charset=utf-8" }, body: "<h1>Sign in</h1>" };
    if (area === "files") return server.file(name);
    return methods[name]?.(Object.fromEntries(new URLSearchParams(body))) ?? refuse("unknown_method");
  });

  function sign(content: object, signing: Signing = {}) {
    const isForm = content instanceof URLSearchParams;
    const body = isForm ? content.toString() : JSON.stringify(content);
    const timestamp = String(nowSeconds(signing));
    const digest = createHmac("sha256", signing.wrongKey ? "wrong" : SECRET).update(`v0:${timestamp}:${body}`);
    const type = isForm ? "application/x-www-form-urlencoded" : "application/json";
    const signature = `v0=${digest.digest("hex")}`;
    return {
      headers: { "content-type": type, "x-slack-request-timestamp": timestamp, "x-slack-signature": signature },
      body,
    };
  }

  const wrap = (event: object) => ({
    type: "event_callback",
    team_id: TEAM,
    event_id: `Ev${server.nextId()}`,
    authorizations: [{ team_id: TEAM, user_id: BOT, is_bot: true }],
    event,
  });

  function message({
    text,
    from = PERSON,
    direct,
    to = direct ? `D${from}` : group,
    threadId,
    mention,
    bot,
    file,
  }: Written) {
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    const url_private = file && `${server.url}/files/${server.addFile(file.content)}`;
    return {
      type: "message",
      channel: to,
      channel_type: direct ? "im" : "channel",
      user: from,
      text: mention ? `<@${BOT}> ${escaped}` : escaped,
      ts: nextTs(),
      thread_ts: threadId,
      ...(bot && { bot_id: "B1" }),
      ...(file && { subtype: "file_share", files: [{ name: file.name, mimetype: file.mediaType, url_private }] }),
    };
  }

  return {
    ...server,
    channel: "slack",
    maxLength: 3000,
    group,
    app,
    message,
    wrap,
    sign,
    credentials: { botToken: TOKEN, signingSecret: SECRET, apiRoot: `${server.url}/api` },
    listing: (room = {}) => ({ channels: { [group]: room } }),
    newThread: nextTs,
    event: (written: Written, signing?: Signing) => sign(wrap(message(written)), signing),
    slash(text: string, from = PERSON) {
      const fields = {
        command: "/covey",
        text,
        trigger_id: server.nextId(),
        team_id: TEAM,
        channel_id: group,
        user_id: from,
      };
      return sign(new URLSearchParams(fields));
    },
    press({ id, to, threadId }: Posted, value: string, from = PERSON) {
      const payload = {
        type: "block_actions",
        trigger_id: server.nextId(),
        team: { id: TEAM },
        user: { id: from },
        channel: { id: to },
        message: { ts: id, thread_ts: threadId },
        actions: [{ type: "button", action_id: "covey-0", value }],
      };
      return sign(new URLSearchParams({ payload: JSON.stringify(payload) }));
    },
  };
}
