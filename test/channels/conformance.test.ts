import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Adapter, Place } from "../../src/api/adapter.ts";
import { adapterFor, CHANNEL_NAMES } from "../../src/extensions/channels/accounts.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { download } from "../../src/extensions/channels/media/download.ts";
import { startChatServer } from "./servers/base.ts";
import { type ChatServer, PERSON, RETRY_AFTER_SECONDS, SERVERS } from "./servers/index.ts";

const PNG = Buffer.from("\x89PNG\r\n\x1a\n and the rest of an image", "latin1");
const BUTTONS = [
  { label: "Approve", command: "/approve 12" },
  { label: "Deny", command: "/deny 12" },
];

describe.each(CHANNEL_NAMES)("the %s adapter", (channel) => {
  let server: ChatServer;
  let adapter: Adapter;
  let thread: Place;
  const open = (changes = {}) =>
    adapterFor(
      { channel, settings: { ...server.credentials, ...server.listing(), ...changes } },
      { secrets: {} },
      { fetch, now: Date.now },
    );
  const receive = ({ headers, body }) => adapter.receive({ headers: new Headers(headers), body });
  const read = async (written) => (await receive(server.event(written))).message;
  const send = (text, more = {}) => adapter.send(thread, { key: server.nextId(), text, ...more });

  beforeEach(async () => {
    server = await SERVERS[channel]();
    adapter = await open();
    const threadId = server.newThread();
    thread = { to: server.group, ...(threadId && { threadId }) };
  });
  afterEach(() => server.close());

  test("reads a mention in a thread, without the mention", async () => {
    const received = await receive(server.event({ text: "is 1 < 2 & 3?", mention: true, ...thread }));
    expect(received.message).toMatchObject({
      place: thread,
      sender: { id: PERSON },
      text: "is 1 < 2 & 3?",
      addressed: true,
    });
    expect(received.message.place.context.kind).not.toBe("direct");
    expect(received.acknowledge(true).ok).toBe(true);
    expect(received.acknowledge(false).ok).toBe(true);
  });

  test("reads a direct message, and answers it there", async () => {
    const { place } = await read({ text: "hello", direct: true });
    expect(place).toMatchObject({ context: { kind: "direct" } });
    await adapter.send(place, { key: "k", text: "hi" });
    expect(server.messages).toMatchObject([{ to: place.to, threadId: undefined, text: "hi" }]);
  });

  // A Discord interaction always addresses the bot.
  if (channel !== "discord")
    test("knows that talk among people does not address the bot", async () => {
      expect(await read({ text: "lunch?", ...thread })).toMatchObject({ addressed: false });
    });

  test("gives a replay the same id, and another message another", async () => {
    const event = server.event({ text: "once" });
    const { id } = (await receive(event)).message;
    expect((await receive(event)).message.id).toBe(id);
    expect((await read({ text: "once" })).id).not.toBe(id);
  });

  test("reads nothing of a bot's message", async () => {
    expect(await read({ text: "beep", mention: true, bot: true })).toBeUndefined();
  });

  test("refuses a wrong signature and a missing one", async () => {
    const event = server.event({ text: "hello" }, { wrongKey: true });
    await expect(receive(event)).rejects.toMatchObject({ status: 401 });
    await expect(receive({ ...event, headers: {} })).rejects.toMatchObject({ status: 401 });
  });

  // Telegram signs nothing: it sends a secret.
  if (channel !== "telegram")
    test("refuses a changed body, and a timestamp from the past or the future", async () => {
      const event = server.event({ text: "hello" });
      await expect(receive({ ...event, body: event.body.replace("hello", "howdy") })).rejects.toMatchObject({
        status: 401,
      });
      // WhatsApp signs no time, and sends an event again for up to a week.
      if (channel === "whatsapp") return;
      for (const ageSeconds of [
        channelsLimits.chatSignatureAgeSeconds + 60,
        -channelsLimits.chatSignatureAgeSeconds - 60,
      ]) {
        await expect(receive(server.event({ text: "hello" }, { ageSeconds }))).rejects.toMatchObject({ status: 401 });
      }
    });

  test("refuses a signed event of the wrong shape, and says what is wrong", async () => {
    await expect(receive(server.sign({ nothing: 1 }))).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining("expected"),
    });
  });

  test("downloads a person's file, but not beyond the size that is asked for", async () => {
    const [file] = (await read({ text: "look", file: { name: "a.png", mediaType: "image/png", content: PNG } }))
      .attachments;
    expect(file).toMatchObject({ name: "a.png", mediaType: "image/png" });
    expect(Buffer.from(await download(adapter, file, PNG.length))).toEqual(PNG);
    await expect(download(adapter, file, PNG.length - 1)).rejects.toThrow("larger than");
  });

  // The webhook's chat fetches a file itself.
  if (channel !== "webhook")
    test("sends a file under its name, to a thread or to a user's id, and tells a refusal", async () => {
      const file = { name: "Q3 größe; v2.pdf", mediaType: "application/pdf", bytes: PNG };
      await adapter.sendFile(thread, { key: "a", ...file });
      await adapter.sendFile({ to: `user:${PERSON}` }, { key: "b", ...file });
      const sent = { name: file.name, content: PNG };
      expect(server.uploads).toMatchObject([
        { ...thread, ...sent },
        { to: expect.stringContaining(PERSON), ...sent },
      ]);
      server.faults.push("forbidden");
      await expect(adapter.sendFile(thread, { key: "c", ...file })).rejects.toMatchObject({ permanent: true });
    });

  test.each([
    ["redirects", { status: 301, headers: { location: "/moved" } }],
    ["larger than", { status: 200, body: Buffer.alloc(channelsLimits.chatResponseBytes + 1, " ") }],
  ])("takes an answer for a refusal, and says: %s", async (reason, reply) => {
    const other = await startChatServer(({ method }) => (method === "GET" ? { status: 200, body: "{}" } : reply));
    onTestFinished(other.close);
    adapter = await open({ apiRoot: other.url, url: other.url });
    await expect(send("hi")).rejects.toMatchObject({ permanent: true, message: expect.stringContaining(reason) });
  });

  test("sends a long answer as messages that the service takes, with the code block whole", async () => {
    const code = Array.from({ length: 40 }, (_, line) => `if (a < ${line}) return;`).join("\n");
    const markdown = `${"Some **bold** words & more. ".repeat(200)}\n\n\`\`\`ts\n${code}\n\`\`\`\n\n${"The end. ".repeat(500)}`;
    for (const text of adapter.render(markdown)) await send(text);
    expect(server.messages.length).toBeGreaterThan(channel === "webhook" ? 0 : 2);
    expect(server.messages.filter(({ text }) => text.includes("return;"))).toHaveLength(1);
    expect(server.messages.every((message) => message.threadId === thread.threadId)).toBe(true);
  });

  test("leaves no timer pending, for which Cloudflare would bill its object", async () => {
    const spies = [vi.spyOn(globalThis, "setTimeout"), vi.spyOn(globalThis, "clearTimeout")];
    const [set, clear, unstoppable] = [...spies, vi.spyOn(AbortSignal, "timeout")].map((it) => it.mock);
    onTestFinished(() => void vi.restoreAllMocks());
    const { attachments } = await read({ text: "", file: { name: "a.png", mediaType: "image/png", content: PNG } });
    await download(adapter, attachments[0], PNG.length);
    await send("Done");
    const long = set.results.filter((_, index) => set.calls[index][1] >= channelsLimits.chatRequestTimeoutMs);
    expect(unstoppable.calls).toEqual([]);
    expect(long.length).toBeGreaterThan(0);
    expect(long.filter(({ value }) => !clear.calls.some(([timer]) => timer === value))).toEqual([]);
  });

  test("lets no text ping everyone", async () => {
    const text = "@everyone @here <!channel> [x](!here) <@&5> [y](tg://user?id=1) `<!channel>`";
    await send(adapter.render(text)[0]);
    const id = await send(adapter.render(text)[0], { buttons: BUTTONS });
    expect(server.messages.map((message) => message.pingsCrowd)).toEqual([false, false]);
    await adapter.edit(thread, id, { key: "edit", text: adapter.render(`${text}!`)[0] });
    expect(server.messages.at(-1).pingsCrowd).toBe(false);
  });

  test("gives a press of a button as that person's command, in that thread", async () => {
    // WhatsApp has no buttons in a group.
    if (channel === "whatsapp") thread = { to: "1002" };
    await send("May I?", { buttons: BUTTONS });
    expect(server.messages[0].buttons).toEqual(BUTTONS);
    const { message } = await receive(server.press(server.messages[0], "/approve 12", "1002"));
    expect(message).toMatchObject({ text: "/approve 12", sender: { id: "1002" }, place: thread, addressed: true });
  });

  // WhatsApp can neither edit nor make threads: whatsapp.test.ts has what it does instead.
  if (channel !== "whatsapp")
    test("edits a message and takes its buttons away, also twice", async () => {
      const id = await send("May I?", { buttons: BUTTONS });
      await adapter.edit(thread, id, { key: "a", text: "Done" });
      await adapter.edit(thread, id, { key: "b", text: "Done" });
      expect(server.messages).toMatchObject([{ text: "Done", buttons: [] }]);
    });

  if (channel !== "whatsapp")
    test("edits a message that went to a user's id", async () => {
      const place = { to: `user:${PERSON}` };
      await adapter.edit(place, await adapter.send(place, { key: "a", text: "Working" }), { key: "b", text: "Done" });
      expect(server.messages).toMatchObject([{ text: "Done" }]);
    });

  // The others cannot drop a repeated send.
  if (channel === "discord" || channel === "webhook")
    test("sends once under one key", async () => {
      expect(await send("hi", { key: "same" })).toBe(await send("hi", { key: "same" }));
      expect(server.messages).toHaveLength(1);
    });

  test("shows typing in the thread", async () => {
    await adapter.showTyping((await read({ text: "hi", ...thread })).place);
    expect(server.typing).toEqual([thread]);
  });

  if (channel !== "whatsapp")
    test("makes a thread beside the one that it is asked in", async () => {
      const id = await adapter.createThread(thread, { name: "research", key: "k" });
      expect(server.threads.at(-1)).toEqual({ id, to: server.group, name: expect.stringContaining("research") });
    });

  test("tells a pause from an outage and from a refusal", async () => {
    server.faults.push("rateLimit", "outage", "forbidden");
    await expect(send("a")).rejects.toMatchObject({ permanent: false, retryAfterMs: RETRY_AFTER_SECONDS * 1000 });
    await expect(send("a")).rejects.toMatchObject({ permanent: false, retryAfterMs: undefined });
    await expect(send("a")).rejects.toMatchObject({ permanent: true });
    await server.close();
    await expect(send("a")).rejects.toMatchObject({
      permanent: false,
      message: expect.stringContaining("could not be reached"),
    });
  });

  test("sets itself up, and fails to with wrong credentials", async () => {
    const plan = { url: "https://covey.example/channels/t/x", commands: [{ name: "status", description: "Shows it" }] };
    const { steps } = await adapter.setup(plan);
    expect(steps.map((step) => step.state)).toContain("ok");
    expect(steps.map((step) => step.state)).not.toContain("failed");
    const wrong = await open({ botToken: "1:wrong", token: "wrong", accessToken: "wrong", secret: "whsec_d3Jvbmc=" });
    await expect(wrong.setup(plan)).rejects.toMatchObject({ permanent: true });
  });
});
