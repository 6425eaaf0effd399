import { once } from "node:events";
import { createServer } from "node:net";
import { ApplicationIntegrationType, InteractionContextType, PermissionFlagsBits } from "discord-api-types/v10";
import { createEmulator } from "emulate";
import { describe, expect, onTestFinished, test } from "vitest";
import { adapterFor } from "../../src/extensions/channels/accounts.ts";
import { readGatewayMessage } from "../../src/extensions/channels/discord/events.ts";
import { json, startChatServer } from "./servers/base.ts";
import { SERVERS } from "./servers/index.ts";

const PLAN = { url: "https://covey.example/hook", commands: [{ name: "status", description: "Shows it" }] };
const open = (channel, settings, secrets = {}) =>
  adapterFor({ channel, settings }, { secrets }, { fetch, now: Date.now });

async function start(channel, settings = {}) {
  const server = await SERVERS[channel]();
  onTestFinished(server.close);
  const adapter = await open(channel, { ...server.credentials, ...server.listing(), ...settings });
  const receive = (event) => {
    const { headers, body } = server.sign(event);
    return adapter.receive({ headers: new Headers(headers), body });
  };
  const problems = async () =>
    (await adapter.setup(PLAN)).steps
      .filter((step) => step.state !== "ok")
      .map((step) => step.text)
      .join("\n");
  return { server, adapter, receive, problems };
}

describe("Telegram", () => {
  const read = async (changes, written = {}) => {
    const { server, receive } = await start("telegram");
    const update = server.update({ text: "hello", ...written });
    return (await receive({ ...update, message: { ...update.message, ...changes } })).message;
  };

  test("no message has more than the 100 tags that Telegram keeps", async () => {
    const { adapter } = await start("telegram");
    for (const between of [" ", "\n\n"]) {
      const texts = adapter.render(Array(130).fill("[a](https://e.co)").join(between));
      expect(texts.map((text) => text.match(/<a /g).length)).toEqual([100, 30]);
    }
  });

  test("a chain of replies is not a topic", async () => {
    expect((await read({ message_thread_id: 5 })).place.threadId).toBeUndefined();
  });

  test("a reply to the bot addresses it", async () => {
    expect(await read({ reply_to_message: { from: { id: 777, is_bot: true } } })).toMatchObject({ addressed: true });
  });

  test("a command may carry this bot's name, and one with another's is not for it", async () => {
    expect(await read({ text: "/subagents@Covey_Bot list" })).toMatchObject({
      text: "/subagents list",
      addressed: true,
    });
    expect(await read({ text: "/stop@other_bot" })).toBeUndefined();
  });

  test("a longer name, or an address, that holds the bot's name is no mention", async () => {
    expect(await read({ text: "@covey_bot2 me@covey_bot.example" })).toMatchObject({ addressed: false });
  });

  test("a reply brings the text and the files of what it answers, but a topic's opening notice is not quoted", async () => {
    const reply_to_message = { caption: "the plan", document: { file_id: "f", file_name: "plan.txt" } };
    expect(await read({ reply_to_message })).toMatchObject({ quoted: "the plan", attachments: [{ ref: "f" }] });
    expect(await read({ reply_to_message, quote: { text: "plan" } })).toMatchObject({ quoted: "plan" });
    expect((await read({}, { threadId: "7" })).quoted).toBeUndefined();
  });

  test("an anonymous admin writes as the group, and a channel's post in its discussion group starts nothing", async () => {
    const sender_chat = { id: -1001234, title: "Team" };
    expect((await read({ sender_chat, from: { id: 1087968824, is_bot: true } })).sender).toEqual({
      id: "-1001234",
      name: "Team",
    });
    expect(
      await read({ sender_chat, from: { id: 777000, is_bot: false }, is_automatic_forward: true }),
    ).toBeUndefined();
  });

  test("a location, and the address behind a link, are read", async () => {
    expect((await read({ text: undefined, location: { latitude: 1.5, longitude: 2 } })).text).toContain(
      '"latitude":1.5',
    );
    const entities = [{ type: "text_link", offset: 0, length: 5, url: "https://e.example/" }];
    expect((await read({ entities })).text).toMatch(/^hello.*https:\/\/e\.example/s);
  });

  test("a venue, a checklist, a story and a throw of dice are read", async () => {
    const shared = {
      venue: { title: "Opera" },
      checklist: { tasks: [{ text: "Milk" }] },
      story: { id: 3 },
      dice: { value: 6 },
    };
    for (const [kind, value] of Object.entries(shared))
      expect((await read({ text: undefined, [kind]: value })).text).toBe(`[${kind}: ${JSON.stringify(value)}]`);
  });

  test("a forward is quoted, so a command in it is not run", async () => {
    const forward_origin = { type: "hidden_user", sender_user_name: "Eve", date: 1 };
    const text = "/new@covey_bot";
    expect(await read({ text, forward_origin })).toMatchObject({ text: "", quoted: text, addressed: false });
  });

  test("a reply to a message in another chat brings that one's files", async () => {
    const external_reply = { origin: { type: "channel" }, photo: [{ file_id: "p" }] };
    expect((await read({ external_reply }, { threadId: "7" })).attachments).toMatchObject([{ ref: "p" }]);
  });

  test("the General topic is named by a typing sign, and not by a message", async () => {
    const { server, adapter } = await start("telegram");
    const { place } = await read({});
    await adapter.showTyping(place);
    await adapter.send(place, { key: "k", text: "hi" });
    expect([server.typing[0].threadId, server.messages[0].threadId]).toEqual(["1", undefined]);
  });

  test("an image goes as a photo, or as a document if Telegram will not have it as one", async () => {
    const { server, adapter } = await start("telegram");
    for (const content of ["\x89PNG", "broken"]) {
      const file = { key: content, name: "a.png", mediaType: "image/png", bytes: Buffer.from(content, "latin1") };
      await adapter.sendFile({ to: "1" }, file);
    }
    expect(server.uploads.map(({ kind }) => kind)).toEqual(["photo", "document"]);
  });

  test("a sticker is read as its emoji, and a voice note is audio", async () => {
    const sticker = { file_id: "s", emoji: "👍" };
    expect(await read({ text: undefined, sticker })).toMatchObject({ text: '[sticker: "👍"]', attachments: [] });
    expect((await read({ voice: { file_id: "v" } })).attachments).toMatchObject([{ mediaType: "audio/ogg" }]);
  });

  test("the largest size of a photo is taken", async () => {
    const { attachments } = await read({ text: undefined, photo: [{ file_id: "small" }, { file_id: "large" }] });
    expect(attachments).toMatchObject([{ ref: "large", mediaType: "image/jpeg" }]);
  });

  test("setup gives Telegram a secret though the config has none, and names a missing right", async () => {
    const { server, adapter, problems } = await start("telegram", { webhookSecret: undefined });
    server.bot.canManageTopics = false;
    expect(await problems()).toContain("Manage topics");
    expect(server.bot).toMatchObject({ webhook: { url: PLAN.url }, commands: [{ command: "status" }] });
    const headers = new Headers({ "x-telegram-bot-api-secret-token": server.bot.webhook.secret_token });
    expect((await adapter.receive({ headers, body: server.event({ text: "hi" }).body })).message.text).toBe("hi");
  });
});

describe("Slack", () => {
  test("a long text in a script of several bytes for a letter can be edited", async () => {
    const { server, adapter } = await start("slack");
    const place = { to: server.group };
    const id = await adapter.send(place, { key: "k", text: "…" });
    for (const written of ["進捗".repeat(1400), "Идёт работа\n\n".repeat(220).trim()]) {
      const texts = adapter.render(written);
      for (const text of texts) await adapter.edit(place, id, { key: "k", text });
      expect(texts.join("").replace(/\s/g, "")).toBe(written.replace(/\s/g, ""));
    }
  });

  test("the challenge is answered", async () => {
    const { receive } = await start("slack");
    const received = await receive({ type: "url_verification", challenge: "abc" });
    expect(await received.acknowledge(false).json()).toEqual({ challenge: "abc" });
  });

  test("the two events of a mention are one message, whose answer opens a thread", async () => {
    const { server, receive } = await start("slack");
    const event = server.message({ text: "hi", mention: true });
    const { message } = await receive(server.wrap(event));
    expect((await receive(server.wrap({ ...event, type: "app_mention", channel_type: undefined }))).message).toEqual(
      message,
    );
    expect(message.opensThread).toBe(event.ts);
  });

  test("an edit, and the bot's own message, are not read", async () => {
    const { server, receive } = await start("slack");
    expect((await receive(server.wrap({ type: "message", subtype: "message_changed" }))).message).toBeUndefined();
    expect((await receive(server.wrap(server.message({ text: "hi", from: "UBOT" })))).message).toBeUndefined();
  });

  test("links are read as they were written", async () => {
    const { server, receive } = await start("slack");
    const text = "<https://e.example/?a=1&amp;b=2> <http://e.example|e.example> <https://e.example|docs>";
    const { message } = await receive(server.wrap({ ...server.message({ text: "" }), text }));
    expect(message.text).toBe("https://e.example/?a=1&b=2 e.example docs (https://e.example)");
  });

  test("a shared message is quoted, and a link's preview is not", async () => {
    const { server, receive } = await start("slack");
    const attachments = [{ is_msg_unfurl: true, text: "a &lt; b" }, { text: "A page" }];
    const { message } = await receive(server.wrap({ ...server.message({ text: "" }), attachments }));
    expect(message.quoted).toBe("a < b");
    expect((await receive(server.wrap(server.message({ text: "" })))).message).toBeUndefined();
  });

  test("a pasted table is read, from an attachment or from the message's own blocks", async () => {
    const { server, receive } = await start("slack");
    const rich = (...elements) => ({ type: "rich_text", elements: [{ type: "rich_text_section", elements }] });
    const link = { type: "link", url: "https://e.example", text: "docs" };
    const rows = [
      [{ type: "raw_text", text: "a|b\nc" }, null, { type: "raw_number", value: 0 }],
      [
        rich({ type: "text", text: "see " }, link),
        rich({ type: "user", user_id: "U2" }),
        rich({ type: "emoji", name: "x" }),
      ],
    ];
    const blocks = [{ type: "table", rows }];
    const lines = "| a\\|b c |  | 0 |\n| see docs (https://e.example) | <@U2> | :x: |";
    const read = async (text, more) => (await receive(server.wrap({ ...server.message({ text }), ...more }))).message;
    expect((await read("Sum it", { attachments: [{ blocks }] })).text).toBe(`Sum it\n\n${lines}`);
    expect((await read("", { blocks: [rich(), ...blocks] })).text).toBe(lines);
    expect(await read("", { attachments: [{ is_msg_unfurl: true, blocks }] })).toMatchObject({
      text: "",
      quoted: lines,
    });
    expect((await read("", { blocks: [{ type: "table", rows: 1 }] })).text).toContain("could not be read");
  });

  test("a forward brings its author, and the blocks and fields that its text leaves out", async () => {
    const { server, receive } = await start("slack");
    const mrkdwn = (text) => ({ type: "mrkdwn", text });
    const blocks = [
      { type: "header", text: { type: "plain_text", text: "Alert" } },
      { type: "section", text: mrkdwn("db1 &gt; 90%"), fields: [mrkdwn("Since 9:00")] },
      { type: "context", elements: [{ type: "image", alt_text: "" }, mrkdwn("by the monitor")] },
      { type: "actions", elements: [{ type: "button", text: { type: "plain_text", text: "Mute" } }] },
      { type: "table", rows: [[{ type: "raw_text", text: "91" }]] },
    ];
    const forward = {
      is_share: true,
      author_name: "Monitor",
      text: "Alert",
      message_blocks: [{ message: { blocks } }],
    };
    const older = { is_msg_unfurl: true, title: "Build", fields: [{ title: "State", value: "red" }] };
    const event = { ...server.message({ text: "Why?" }), attachments: [forward, older] };
    expect((await receive(server.wrap(event))).message).toMatchObject({
      text: "Why?",
      quoted: "Monitor: Alert\n\ndb1 > 90%\nSince 9:00\n\nby the monitor\n\n| 91 |\n\nBuild\nState: red",
    });
  });

  test("a file from another workspace is looked up, and a shared message brings its files", async () => {
    const { server, adapter, receive } = await start("slack");
    const stub = (id) => ({ id, mode: "file_access", file_access: "check_file_info" });
    const files = [stub(server.addFile(Buffer.from("NOTES"))), stub("gone")];
    for (const more of [{ files }, { attachments: [{ is_msg_unfurl: true, files }] }]) {
      const { message } = await receive(server.wrap({ ...server.message({ text: "" }), ...more }));
      const [found, gone] = message.attachments;
      expect([found.name, await (await adapter.download(found)).text()]).toEqual(["notes.txt", "NOTES"]);
      await expect(adapter.download(gone)).rejects.toMatchObject({ permanent: true });
    }
  });

  test("the sign-in page is not taken for a file", async () => {
    const { server, adapter } = await start("slack");
    server.app.scopes = "";
    const ref = `${server.url}/files/${server.addFile(Buffer.from("text"))}`;
    await expect(adapter.download({ name: "a.txt", ref })).rejects.toThrow("needs the scope files:read");
  });

  test("/covey carries any command", async () => {
    const { server, adapter } = await start("slack");
    const { headers, body } = server.slash("subagents list");
    expect((await adapter.receive({ headers: new Headers(headers), body })).message.text).toBe("/subagents list");
  });

  test("the token goes to no file that is stored elsewhere", async () => {
    const [{ adapter }, { server: elsewhere }] = [await start("slack"), await start("slack")];
    const ref = `${elsewhere.url}/files/${elsewhere.addFile(Buffer.from("text"))}`;
    await expect(adapter.download({ name: "a.txt", ref })).rejects.toThrow("not stored in Slack");
  });

  test("setup gives the manifest before there is a token, and later names a missing scope", async () => {
    for (const settings of [{}, { botToken: "${UNSET}", signingSecret: "${UNSET}" }]) {
      const { manifest } = await (await open("slack", settings)).setup(PLAN);
      expect(manifest.settings.event_subscriptions.request_url).toBe(PLAN.url);
    }
    const { server, problems } = await start("slack");
    server.app.scopes = server.app.scopes.replace("files:read,", "");
    expect(await problems()).toContain("lacks the scopes files:read.");
  });

  test("an emulator that others wrote takes a thread, a reply with buttons, an edit and a file", async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    const emulator = await createEmulator({ service: "slack", port });
    onTestFinished(() => emulator.close());
    const [apiRoot, botToken] = [`http://127.0.0.1:${port}/api`, "test_token_admin"];
    const ask = async (method, args) => {
      const init = {
        method: "POST",
        headers: { authorization: `Bearer ${botToken}` },
        body: new URLSearchParams(args),
      };
      return (await fetch(`${apiRoot}/${method}`, init)).json();
    };
    const adapter = await open("slack", { apiRoot, botToken });
    const to = (await ask("conversations.list", {})).channels[0].id;
    const threadId = await adapter.createThread({ to }, { name: "research", key: "a" });
    const id = await adapter.send(
      { to, threadId },
      { key: "b", text: "May I?", buttons: [{ label: "Yes", command: "/y" }] },
    );
    await adapter.edit({ to, threadId }, id, { key: "c", text: "Done" });
    const { messages } = await ask("conversations.replies", { channel: to, ts: threadId });
    expect(messages.map((message) => message.text)).toEqual(["*research*", "Done"]);
    await adapter.sendFile({ to, threadId }, { key: "e", name: "a b.txt", bytes: Buffer.from("four") });
    const shared = (await ask("conversations.replies", { channel: to, ts: threadId })).messages.at(-1);
    expect(shared.files).toMatchObject([{ name: "a b.txt", size: 4 }]);
    await expect(adapter.send({ to: "C404" }, { key: "d", text: "hi" })).rejects.toMatchObject({ permanent: true });
  });
});

describe("Discord", () => {
  test("a ping is answered", async () => {
    const { receive } = await start("discord");
    expect(await (await receive({ type: 1 })).acknowledge(false).json()).toEqual({ type: 1 });
  });

  test("a question is shown without pinging, and a refusal only to its sender", async () => {
    const { server, receive } = await start("discord");
    const { acknowledge } = await receive(server.interaction({ text: `@everyone ${"*".repeat(5000)}` }));
    const { type, data } = await acknowledge(true).json();
    expect([type, data.content.length, data.allowed_mentions]).toEqual([4, 2000, { parse: [] }]);
    expect(await acknowledge(false).json()).toMatchObject({ data: { flags: 64 } });
  });

  test("a slash command is a chat command", async () => {
    const { server, receive } = await start("discord");
    expect((await receive(server.interaction({ text: "/subagents kill 2" }))).message.text).toBe("/subagents kill 2");
  });

  test("a forward waits for its comment", async () => {
    const base = { id: "1", channel_id: "2", author: { id: "3" }, content: "" };
    const read = (more) => readGatewayMessage({ ...base, ...more }, "900", {});
    expect(await read({ message_snapshots: [{ message: { content: "news" } }] })).toMatchObject({
      moreMayFollow: true,
    });
    expect(await read({ content: "hello" })).toMatchObject({ moreMayFollow: false });
  });

  test("an embed, a sticker and a poll are read, and a link's preview is not", async () => {
    const base = { id: "1", channel_id: "2", author: { id: "3" }, content: "" };
    const read = (more) => readGatewayMessage({ ...base, ...more }, "900", {});
    const alert = { type: "rich", title: "Down", fields: [{ name: "Host", value: "db1" }] };
    const message = { ...base, embeds: [alert, { type: "article", title: "Preview" }] };
    for (const more of [{ content: "Why?", referenced_message: message }, { message_snapshots: [{ message }] }])
      expect((await read(more)).quoted).toBe('[embed: {"title":"Down","fields":[{"name":"Host","value":"db1"}]}]');
    expect((await read({ sticker_items: [{ name: "Wave" }] })).text).toBe('[sticker: "Wave"]');
    const poll = { question: { text: "When?" }, answers: [{ answer_id: 1, poll_media: { text: "Now" } }] };
    expect((await read({ poll })).text).toBe('[poll: {"question":"When?","answers":["Now"]}]');
  });

  test("a refusal names the field that was wrong", async () => {
    const { server, adapter } = await start("discord");
    const buttons = [{ label: "x".repeat(81), command: "/y" }];
    await expect(adapter.send({ to: server.group }, { key: "k", text: "hi", buttons })).rejects.toThrow(
      /Invalid Form Body.*components/,
    );
  });

  test("a file that it keeps from Cloudflare says how to send it", async () => {
    const { adapter } = await start("discord");
    const cdn = await startChatServer(() => ({ status: 403 }));
    onTestFinished(cdn.close);
    const download = (folder) => adapter.download({ name: "a.png", ref: `${cdn.url}/${folder}/1/2/a.png` });
    await expect(download("attachments")).rejects.toMatchObject({
      permanent: true,
      message: expect.stringContaining("send it with /ask"),
    });
    expect((await download("ephemeral-attachments")).status).toBe(403);
  });

  test("a message to a user opens their direct chat", async () => {
    const { server, adapter } = await start("discord");
    await adapter.send({ to: "user:42" }, { key: "k", text: "hi" });
    expect(server.messages).toMatchObject([{ to: "dm42" }]);
  });

  test("setup registers the endpoint and the commands, and names what the bot lacks", async () => {
    const { server, problems } = await start("discord", { gateway: true });
    expect(await problems()).toBe("");
    expect(server.app).toMatchObject({
      interactions_endpoint_url: PLAN.url,
      commands: [{ name: "ask" }, { name: "status" }],
    });
    for (const command of server.app.commands) {
      expect(command).toMatchObject({
        integration_types: [ApplicationIntegrationType.GuildInstall],
        contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
      });
    }
    server.app.permissions &= ~PermissionFlagsBits.CreatePublicThreads;
    server.app.flags = 0;
    expect(await problems()).toMatch(/Message Content.*lacks: Create Public Threads\./s);
  });
});

describe("the webhook", () => {
  test("a receiver's ids may be numbers, and null where it has none", async () => {
    const answers = [{ messageId: 7, threadId: null }, { threadId: 8 }];
    const receiver = await startChatServer(() => json(answers.shift()));
    onTestFinished(receiver.close);
    const { adapter } = await start("webhook", { url: receiver.url });
    expect(await adapter.send({ to: "a" }, { key: "k", text: "hi" })).toBe("7");
    expect(await adapter.createThread({ to: "a" }, { key: "l", name: "n" })).toBe("8");
  });

  test("a secret that is not base64 is refused without being shown", async () => {
    const { adapter } = await start("webhook", { secret: "not base64!" });
    await expect(adapter.send({ to: "a" }, { key: "k", text: "hi" })).rejects.toThrow(
      /^A webhook secret must be(?!.*not base64)/,
    );
  });

  test("a secret that is not set fails only what needs it", async () => {
    const { adapter } = await start("webhook", { secret: "${UNSET}" });
    expect(adapter.render("**as it is**")).toEqual(["**as it is**"]);
    await expect(adapter.send({ to: "a" }, { key: "k", text: "hi" })).rejects.toThrow("UNSET is not set");
  });
});
