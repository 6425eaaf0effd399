import { describe, expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { adapterFor } from "../../src/extensions/channels/accounts.ts";
import { say, until } from "../support/index.ts";
import { startChats } from "./chat.ts";
import { PERSON, SERVERS } from "./servers/index.ts";

const { covey, openChat } = await startChats();

const direct = true;
const HOOKS = { config: { hooks: { enabled: true } } };
const TEMPLATE = { template: { name: "result_waits", language: "de" } };
const echo = ({ last }) => say(`re ${last.match(/\w+$/)[0]}`);
const hook = (tenant, message, to = PERSON) => tenant.post("/hooks/agent", { message, channel: "whatsapp", to });
const held = (tenant, count = 1) =>
  until(() => covey.logs.filter((line) => line.includes("chat.held") && line.includes(tenant.id)).length >= count);

describe("the adapter", () => {
  async function start() {
    const server = await SERVERS.whatsapp();
    onTestFinished(server.close);
    const settings = server.credentials;
    const adapter = await adapterFor({ channel: "whatsapp", settings }, { secrets: {} }, { fetch, now: Date.now });
    const receive = (event) =>
      adapter.receive({ ...server.sign(event), headers: new Headers(server.sign(event).headers) });
    const read = async (changes) =>
      (await receive(server.carrying({ ...server.message({ text: "hi", direct }), ...changes }))).message;
    return { server, adapter, receive, read };
  }

  test("reads a voice note, a location, a forward and what it cannot show, and no reaction", async () => {
    const { read } = await start();
    const of = (type, content) => read({ type, text: undefined, [type]: content });
    expect(await of("audio", { id: "a", mime_type: "audio/ogg; codecs=opus" })).toMatchObject({
      text: "",
      attachments: [{ ref: "a", mediaType: "audio/ogg; codecs=opus" }],
    });
    expect((await of("location", { latitude: 1.5 })).text).toBe('[location: {"latitude":1.5}]');
    expect((await of("unsupported")).text).toContain("cannot be shown");
    expect(await of("reaction", { emoji: "👍" })).toBeUndefined();
    expect(await read({ text: { body: "/new" }, context: { forwarded: true } })).toMatchObject({
      text: "",
      quoted: "/new",
    });
  });

  test("answers a person who comes without a number", async () => {
    const { server, adapter, read } = await start();
    const { place } = await read({ from: undefined, from_user_id: "US.1349" });
    await adapter.send(place, { key: "k", text: "hi" });
    expect(server.app.requests).toEqual([expect.objectContaining({ recipient: "US.1349" })]);
  });

  test("leaves a message for another number of the app alone", async () => {
    const { server, receive } = await start();
    const metadata = { phone_number_id: "9", display_phone_number: "9" };
    const event = server.wrap({ metadata, messages: [server.message({ text: "hi" })] });
    expect(await receive(event)).toMatchObject({
      message: undefined,
      dropped: expect.stringContaining("another number"),
    });
  });

  test("sends an edit as a new message, many buttons as a list, and a long text ahead of its buttons", async () => {
    const { server, adapter } = await start();
    const place = { to: "+1 (555) 010-0123" };
    const buttons = ["a", "b", "c", "d"].map((it) => ({ label: it.repeat(30), command: `/${it}` }));
    await adapter.edit(place, await adapter.send(place, { key: "a", text: "x".repeat(1025), buttons }), {
      text: "Done",
    });
    expect(server.messages.map(({ to, text, buttons }) => [to, text.length, buttons.length])).toEqual([
      ["15550100123", 1025, 0],
      ["15550100123", 12, 4],
      ["15550100123", 4, 0],
    ]);
    await expect(adapter.createThread(place, { name: "n", key: "k" })).rejects.toMatchObject({ permanent: true });
  });

  test("renders Markdown, and sends any text file as a type that WhatsApp takes", async () => {
    const { server, adapter } = await start();
    expect(adapter.render("**a** *b* ~~c~~ [d](https://e.example) 1 < 2")).toEqual([
      "*a* _b_ ~c~ d (https://e.example) 1 < 2",
    ]);
    const send = (name, mediaType) => adapter.sendFile({ to: PERSON }, { name, mediaType, bytes: Buffer.from("x") });
    await send("a.csv", "text/csv");
    await send("a.png", "image/png");
    expect(server.uploads).toMatchObject([{ kind: "document", name: "a.csv" }, { kind: "image" }]);
    await expect(send("a.zip", "application/zip")).rejects.toMatchObject({ permanent: true });
  });
});

test("Meta's check of the webhook is answered only with the right token", async () => {
  const { server, tenant } = await openChat("whatsapp");
  const check = (token, account = "") =>
    fetch(
      `${tenant.url}/channels/${tenant.id}/whatsapp${account}?hub.mode=subscribe&hub.challenge=42&hub.verify_token=${token}`,
    );
  for (const account of ["", "/default"])
    expect(await (await check(server.credentials.verifyToken, account)).text()).toBe("42");
  expect((await check("wrong")).status).toBe(403);
});

test("each message of one event is answered, and a number in the config may be written as people do", async () => {
  const config = {
    agents: { list: [{ id: "main" }, { id: "sales" }] },
    bindings: [{ agentId: "sales", match: { channel: "whatsapp", peer: { kind: "direct", id: "+4915100" } } }],
  };
  const settings = { dmPolicy: "allowlist", allowFrom: ["\u202a+1 (555) 010\u20110123\u202c", "whatsapp:+4915100"] };
  const { server, tenant, deliver } = await openChat("whatsapp", undefined, { config, settings });
  const senders = ["15550100123", "1555010012", "4915100"];
  await deliver(server.sign(server.carrying(...senders.map((from) => server.message({ text: "hi", direct, from })))));
  await tenant.expectAtRest();
  expect(server.messages.map(({ to }) => to).sort()).toEqual(["15550100123", "4915100"]);
  expect((await tenant.list("/v1/sessions")).map(({ key }) => key)).toContain("agent:sales:whatsapp:direct:4915100");
});

test("a stranger's pairing code needs no template", async () => {
  const { server, write } = await openChat("whatsapp", undefined, { settings: TEMPLATE });
  await write({ text: "hi", direct, from: "1002" });
  expect(await server.shown("pairing code")).toMatchObject({ to: "1002" });
  expect(server.app.templates).toEqual([]);
});

test("results after the window wait behind one template, through a kill, until the person writes", async () => {
  const { server, tenant, deliver, write, texts } = await openChat("whatsapp", echo, { ...HOOKS, settings: TEMPLATE });
  await deliver(server.event({ text: "yesterday", direct }, { ageSeconds: 25 * 3600 }));
  await hook(tenant, "nightly", `+${PERSON}`);
  await held(tenant, 2);
  await until(() => server.app.templates.length);
  await until(async () => !JSON.stringify(await tenant.get("/v1/doctor")).includes('"tenant'));
  await covey.restart();
  expect(texts()).toEqual([]);
  await write({ text: "today", direct });
  await tenant.expectAtRest();
  expect(texts().filter((text) => text !== "re nightly")).toEqual(["re yesterday", "re today"]);
  expect(texts()).toHaveLength(3);
  expect(server.app.templates).toMatchObject([{ to: PERSON, name: "result_waits", language: { code: "de" } }]);
});

test("a message that WhatsApp refuses for its window is kept too", async () => {
  const { server, tenant, write, texts } = await openChat("whatsapp", echo);
  server.app.isWindowClosed = true;
  await write({ text: "first", direct });
  await held(tenant);
  server.app.isWindowClosed = false;
  await write({ text: "second", direct });
  await server.shown("second");
  expect(texts()).toEqual(["re first", "re second"]);
});

test("an answer that WhatsApp takes and then refuses for its window comes again, once, with its file", async () => {
  const script = ({ last }) => say(last.includes("first") ? "Here.\nMEDIA:a.txt" : "Welcome back.");
  const { server, tenant, deliver, write, texts } = await openChat("whatsapp", script, { settings: TEMPLATE });
  await tenant.invoke("write", { path: "a.txt", content: "A" });
  await write({ text: "first", direct });
  await tenant.expectAtRest();
  for (const { biz_opaque_callback_data } of [...server.app.requests])
    await deliver(
      server.sign(server.status({ status: "failed", errors: [{ code: 131047 }], biz_opaque_callback_data })),
    );
  await until(() => server.app.templates.length);
  expect(texts()).toEqual(["Here."]);
  await write({ text: "second", direct });
  await tenant.expectAtRest();
  expect([texts(), server.uploads.length]).toEqual([["Here.", "Here.", "Welcome back."], 2]);
});

test("a held answer sends its file as it was then", async () => {
  const { server, tenant, write } = await openChat(
    "whatsapp",
    ({ last }) => say(last.includes("hook") ? "MEDIA:a.txt" : "ok"),
    HOOKS,
  );
  await tenant.invoke("write", { path: "a.txt", content: "Monday" });
  await hook(tenant, "report");
  await held(tenant);
  await until(async () => !JSON.stringify(await tenant.get("/v1/doctor")).includes("chat.keep"));
  await tenant.invoke("write", { path: "a.txt", content: "Tuesday" });
  await write({ text: "hi", direct });
  expect(String((await until(() => server.uploads[0])).content)).toBe("Monday");
});

test("a file that WhatsApp refuses afterwards is said so, once", async () => {
  const { server, tenant, deliver, texts } = await openChat("whatsapp");
  const errors = [{ code: 131053, title: "Media upload error", error_data: { details: "The image is invalid" } }];
  const event = server.sign(server.status({ status: "failed", errors }));
  await deliver(event);
  await deliver(event);
  await tenant.expectAtRest();
  expect(texts()).toEqual([expect.stringMatching(/could not be sent.*The image is invalid/)]);
});

test("an open window moves with the tenant's export", async () => {
  const [from, to] = [await openChat("whatsapp", echo, HOOKS), await openChat("whatsapp", echo, HOOKS)];
  await from.write({ text: "/status", direct });
  await from.tenant.expectAtRest();
  const body = await (await from.tenant.fetch("/v1/export")).text();
  const fresh = await covey.tenant();
  expect((await fresh.fetch("/v1/import", { method: "POST", body })).status).toBe(200);
  await fresh.configure(to.config);
  await hook(fresh, "moved");
  await to.server.shown("re moved");
});

test("OpenClaw's block, which is for WhatsApp Web, loads with a warning and serves nobody", () => {
  const whatsapp = {
    dmPolicy: "allowlist",
    allowFrom: ["+15555550123"],
    selfChatMode: true,
    groups: { "*": { requireMention: true, toolsBySender: { "e164:+1555": { deny: ["exec"] } } } },
    accounts: { biz: { authDir: "~/.openclaw/credentials/whatsapp/biz" } },
  };
  const { config, warnings, document } = loadConfig(JSON.stringify({ channels: { whatsapp } }));
  expect(warnings).toEqual([
    { path: "channels.whatsapp", message: expect.stringMatching(/WhatsApp Web.*phoneNumberId/) },
  ]);
  expect([config.channels.whatsapp, document.channels.whatsapp]).toEqual([undefined, whatsapp]);
});
