import { describe, expect, test } from "vitest";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { count, delegate, fail, gate, hang, runCli, say, spawn, until, use } from "../support/index.ts";
import { delegating, isChild, startChats } from "./chat.ts";
import { ALL_CHANNELS, PERSON, RETRY_AFTER_SECONDS } from "./servers/index.ts";

const { covey, openChat } = await startChats();

const cli = (tenant, ...args) => runCli([...args, "--url", tenant.url, "--key", tenant.key]);

describe.each(ALL_CHANNELS)("on %s", (channel) => {
  test("a mention is delegated, and answered in the thread that it came from", async () => {
    const thinking = gate();
    const { server, write } = await openChat(channel, async (call) => thinking.opened.then(() => delegating()(call)));
    const threadId = server.newThread();
    await write({ text: "research this", threadId });
    await until(() => server.typing.some((place) => place.threadId === threadId));
    thinking.open();
    await server.shown("DONE");
    expect(server.messages).toMatchObject([{ to: server.group, threadId, text: "DONE" }]);
  });

  test("a press of a button is its presser's command", async () => {
    const script = (call) => (call.used.length ? say("RAN") : use(["session_status", {}]));
    const config = { approvals: { tools: ["session_status"] }, commands: { allowFrom: { "*": [PERSON] } } };
    const { server, write, deliver } = await openChat(channel, script, { config, settings: { groupAllowFrom: ["*"] } });
    // WhatsApp has buttons only in a direct chat, where nobody else can press them.
    const direct = channel === "whatsapp";
    await write(direct ? { text: "check", direct } : { text: "check", threadId: server.newThread() });
    const asked = await until(() => server.messages.find(({ buttons }) => buttons.length));
    if (!direct) {
      await deliver(server.press(asked, asked.buttons[0].command, "1002"));
      await server.shown("may not use commands");
    }
    await deliver(server.press(asked, asked.buttons[0].command));
    expect(await server.shown("RAN")).toMatchObject({ threadId: asked.threadId });
  });

  test("a wrong signature, an old timestamp, a bot and a replay start nothing", async () => {
    const { server, model, tenant, deliver, write, texts } = await openChat(channel);
    const written = { text: "hello", direct: true };
    expect((await deliver(server.event(written, { wrongKey: true }))).status).toBe(401);
    if (!["telegram", "whatsapp"].includes(channel))
      expect((await deliver(server.event(written, { ageSeconds: 600 }))).status).toBe(401);
    await write({ ...written, bot: true });
    expect(await tenant.list("/v1/sessions")).toEqual([]);

    const event = server.event(written);
    await Promise.all([deliver(event), deliver(event)]);
    await server.shown("ANSWER");
    expect((await deliver(event)).ok).toBe(true);
    await tenant.expectAtRest();
    expect([model.calls.length, texts()]).toEqual([1, ["ANSWER"]]);
  });
});

test("over the tenant's rate only a real /stop gets in", async () => {
  const { server, tenant, deliver } = await openChat("webhook");
  await covey.admin.put(`/admin/tenants/${tenant.id}`, { quotas: { requestsPerMinute: 1 } });
  const statuses = [];
  for (const text of ["hello", "/stop, and write a poem", " /STOP"]) {
    statuses.push((await deliver(server.event({ text, direct: true }))).status === 429);
  }
  expect(statuses).toEqual([false, true, false]);
});

test("a 429 in the middle of a long answer loses and reorders nothing, and is waited for", async () => {
  const parts = ["one", "two", "three"].map((word) => `${word} `.repeat(30).trim());
  const script = (call) => say(call.last.includes("again") ? "four" : parts.join("\n\n"));
  const config = { messages: { inbound: { debounceMs: 0 } } };
  const chats = await Promise.all(
    ALL_CHANNELS.map((channel) => openChat(channel, script, { config, settings: { textChunkLimit: 200 } })),
  );
  for (const { server, write } of chats) {
    server.faults.push(undefined, "rateLimit");
    await write({ text: "tell me", direct: true });
    await write({ text: "again", direct: true });
  }
  for (const { server, texts } of chats) {
    await server.shown("four");
    expect(texts()).toEqual([...parts, "four"]);
    expect(server.attemptsAtMs[2] - server.attemptsAtMs[1]).toBeGreaterThan(RETRY_AFTER_SECONDS * 950);
  }
});

test("after a kill between the delegation and its result, each thread gets its one answer", async () => {
  const work = gate();
  const chats = await Promise.all(ALL_CHANNELS.map((channel) => openChat(channel, delegating(work.opened))));
  const threads = chats.map(({ server }) => server.newThread());
  const events = chats.map(({ server }, index) =>
    server.event({ text: "research", mention: true, threadId: threads[index] }),
  );
  await Promise.all(chats.map(({ deliver }, index) => deliver(events[index])));
  await until(() => chats.every(({ model }) => model.calls.filter(isChild).length > 0));
  await covey.restart();
  work.open();
  for (const [index, { server, tenant, deliver }] of chats.entries()) {
    await deliver(events[index]);
    // The doctor's visit wakes the child sooner than its heartbeat would.
    await tenant.expectAtRest();
    await server.shown("DONE");
    expect(server.messages).toMatchObject([{ threadId: threads[index], text: "DONE" }]);
  }
});

test("after a kill just behind a mention, or while its answer waits for the chat, that answer comes once", async () => {
  const thinking = gate();
  const early = await openChat("slack", (call) => thinking.opened.then(() => delegating()(call)));
  const late = await openChat("discord", delegating());
  late.server.faults.push(...Array(1000).fill("rateLimit"));
  await late.write({ text: "research", threadId: late.server.newThread() });
  await until(() => late.server.attemptsAtMs.length);
  await early.write({ text: "research", threadId: "1.5" });
  await covey.restart();
  thinking.open();
  late.server.faults.length = 0;
  for (const { tenant } of [early, late]) await tenant.expectAtRest();
  expect(early.server.messages).toMatchObject([{ threadId: "1.5", text: "DONE" }]);
  expect(late.server.messages).toMatchObject([{ threadId: late.server.threads[0].id, text: "DONE" }]);
});

test("a result that comes while the parent's model is down is answered once, after the outage", async () => {
  let refusals = 0;
  const isDown = (call) => call.heard.includes("FOUND") && refusals++ < 5;
  const script = (call) => (isDown(call) ? fail(503, "down", { "retry-after-ms": "10" }) : delegating()(call));
  const { server, tenant, write, texts } = await openChat("slack", script);
  await write({ text: "research" });
  await server.shown("DONE");
  await tenant.expectAtRest();
  expect(texts()).toEqual(["DONE"]);
});

test("a chat that is bound to an agent which does not exist is told so, and its event is acknowledged", async () => {
  const config = { bindings: [{ agentId: "ghost", match: { channel: "telegram" } }] };
  const { server, write } = await openChat("telegram", undefined, { config });
  await write({ text: "hello", direct: true });
  await server.shown("ghost");
});

test("a sender's own tools hold for their work and its sub-agents, and not for a hook that follows them", async () => {
  const direct = { "*": { tools: { deny: ["read"] }, toolsBySender: { [`id:${PERSON}`]: { deny: ["write"] } } } };
  const config = { hooks: { enabled: true, allowRequestSessionKey: true } };
  const { server, model, tenant, write } = await openChat("telegram", delegating(), { config, settings: { direct } });
  const fileTools = ({ offered }) => offered.filter((name) => name === "read" || name === "write").join();
  await write({ text: "research", direct: true });
  await server.shown("DONE");
  expect(new Set(model.calls.map(fileTools))).toEqual(new Set(["read"]));
  await tenant.post("/hooks/agent", { message: "go", sessionKey: `agent:main:telegram:direct:${PERSON}` });
  expect(fileTools(await until(() => model.calls.find(({ last }) => last.includes("hook"))))).toBe("write");
});

test("a result goes to the thread of its spawn, though its session has since been written to from elsewhere", async () => {
  const work = gate();
  const script = (call) =>
    call.heard.includes("meanwhile") && !call.heard.includes("FOUND") ? say("CHAT") : delegating(work.opened)(call);
  const { server, model, write } = await openChat("webhook", script);
  await write({ text: "research", direct: true, to: "first" });
  await until(() => model.calls.filter(isChild).length);
  await write({ text: "meanwhile", direct: true, to: "second" });
  await server.shown("CHAT");
  work.open();
  await server.shown("DONE");
  expect(server.messages).toMatchObject([{ to: "second" }, { to: "first" }]);
});

test("a chat's refusal of an answer shows on the task, which can then be delivered again", async () => {
  const { server, tenant, write } = await openChat("telegram", delegating());
  server.faults.push("forbidden");
  await write({ text: "research", direct: true });
  const [task] = await until(async () => {
    const tasks = await tenant.list("/v1/tasks");
    return tasks[0]?.delivery === "undelivered" && tasks;
  });
  expect(task.deliveryError).toContain("bot was blocked");
  await tenant.post(`/v1/tasks/${task.runId}/redeliver`);
  await server.shown("DONE");
});

test("a stranger gets one code and no model call, and is let in by `covey pairing approve`", async () => {
  const { server, model, tenant, write, texts } = await openChat("telegram");
  const stranger = { text: "hello", direct: true, from: "42" };
  await write(stranger);
  await write(stranger);
  const [, code] = (await server.shown("pairing code")).text.match(/code is (\w{8})/);
  expect((await cli(tenant, "pairing", "list")).stdout).toMatch(new RegExp(`42.*${code}`));
  expect([model.calls.length, texts().length]).toEqual([0, 1]);

  await expect(tenant.post("/v1/pairing/approve", { code: "WRONG" })).rejects.toMatchObject({ status: 404 });
  expect((await cli(tenant, "pairing", "approve", "telegram", code)).code).toBe(0);
  await write(stranger);
  expect(await server.shown("ANSWER")).toMatchObject({ to: "42" });
  // An approval is for direct messages alone.
  await write({ ...stranger, direct: false });
  await tenant.post("/v1/pairing/revoke", { channel: "telegram", senderId: "42" });
  await write(stranger);
  await tenant.expectAtRest();
  expect(model.calls).toHaveLength(1);
});

test("an approval moves with the tenant's export", async () => {
  const [from, to] = [await openChat("webhook"), await openChat("webhook")];
  await from.write({ text: "hi", direct: true, from: "friend" });
  await from.write({ text: "/help", direct: true });
  await from.tenant.post("/v1/pairing/approve", { code: (await from.tenant.list("/v1/pairing"))[0].code });
  const body = await (await from.tenant.fetch("/v1/export")).text();
  const imported = await to.tenant.fetch("/v1/import", { method: "POST", body });
  expect(imported.status, await imported.text()).toBe(200);
  expect(await to.tenant.list("/v1/pairing")).toMatchObject([{ senderId: "friend", code: null }]);
});

test("a spawn by command is answered in its chat, once though the event comes twice", async () => {
  const script = (call) => say(isChild(call) ? "FOUND" : "DONE");
  const { server, model, tenant, deliver } = await openChat("telegram", script);
  const event = server.event({ text: "/subagents@covey_bot spawn main dig", threadId: "7" });
  await Promise.all([deliver(event), deliver(event)]);
  expect(await server.shown("DONE")).toMatchObject({ threadId: "7" });
  await tenant.expectAtRest();
  expect([model.calls.filter(isChild).length, server.messages.length]).toEqual([1, 2]);
});

test("only so many strangers wait for approval at once", async () => {
  const { tenant, write } = await openChat("webhook");
  for (let from = 0; from <= channelsLimits.pendingPairings; from++)
    await write({ text: "hi", direct: true, from: `u${from}` });
  expect(await tenant.list("/v1/pairing")).toHaveLength(channelsLimits.pendingPairings);
});

test("two people's direct messages do not share a session, and a binding picks the agent", async () => {
  const config = {
    agents: { list: [{ id: "main" }, { id: "support" }] },
    bindings: [{ agentId: "support", match: { channel: "slack", peer: { kind: "direct", id: "U2" } } }],
  };
  const { model, tenant, write } = await openChat("slack", undefined, {
    config,
    settings: { allowFrom: ["U1", "U2"] },
  });
  await write({ text: "WHO_one", direct: true, from: "U1" });
  await write({ text: "WHO_two", direct: true, from: "U2" });
  await tenant.expectAtRest();
  expect(model.of("two")[0].heard).not.toContain("WHO_one");
  const keys = (await tenant.list("/v1/sessions")).map((session) => session.key);
  expect(keys.sort()).toEqual(["agent:main:slack:direct:U1", "agent:support:slack:direct:U2"]);
});

test("in a group only a mention is answered, under the group's prompt and tool policy", async () => {
  const groups = { "-1001234": { systemPrompt: "Be brief.", tools: { deny: ["sessions_spawn"] } } };
  const { server, model, write } = await openChat("telegram", undefined, { settings: { groups } });
  await write({ text: "lunch?", mention: false });
  await write({ text: "lunch?", mention: false, threadId: "7" });
  await write({ text: "elsewhere", to: "-999" });
  await write({ text: "help me" });
  await server.shown("ANSWER");
  expect(model.calls).toMatchObject([
    { heard: `"user${PERSON}": help me`, system: expect.stringContaining("Be brief.") },
  ]);
  expect(model.calls[0].offered).not.toContain("sessions_spawn");
  expect(covey.logs.join("\n")).toMatch(/chat\.denied.*-999/);
});

test("a mention in a Slack channel opens a thread, whose session has heard it", async () => {
  const { server, model, write, deliver } = await openChat("slack");
  const event = server.message({ text: "first", mention: true });
  await Promise.all([event, { ...event, type: "app_mention" }].map((it) => deliver(server.sign(server.wrap(it)))));
  expect(await server.shown("ANSWER")).toMatchObject({ threadId: event.ts });
  await write({ text: "second", threadId: event.ts });
  await until(() => server.messages.length === 2);
  expect(model.calls.map(({ heard }) => count(heard, "first"))).toEqual([1, 1]);
});

test("a Slack thread that the bot has joined needs no further mention, unless implicitMentions says so", async () => {
  const { server, model, write, deliver, configure } = await openChat("slack");
  const [threadId, other] = [server.newThread(), server.newThread()];
  const underBot = (text) =>
    deliver(server.sign(server.wrap({ ...server.message({ text, threadId: other }), parent_user_id: "UBOT" })));
  await write({ text: "chatter", threadId, mention: false });
  await write({ text: "first", threadId });
  await until(() => server.messages.length === 1);
  await write({ text: "second", threadId, mention: false });
  await until(() => server.messages.length === 2);
  await underBot("third");
  await until(() => server.messages.length === 3);

  await configure({ implicitMentions: { replyToBot: false, threadParticipation: false } });
  await write({ text: "chatter", threadId, mention: false });
  await underBot("chatter");
  await write({ text: "fourth", threadId });
  await until(() => server.messages.length === 4);
  expect(model.calls.map(({ last }) => last.match(/\w+$/)[0])).toEqual(["first", "second", "third", "fourth"]);
});

test("a file reaches the model, before the message that followed it", async () => {
  const { server, model, write } = await openChat("telegram");
  const content = Buffer.from("GIF89a and so on");
  await write({ text: "look", direct: true, file: { name: "a.gif", mediaType: "image/gif", content } });
  await write({ text: "and then", direct: true });
  await until(() => server.messages.length === 2);
  expect(JSON.stringify(model.calls[0].body)).toContain(`data:image/gif;base64,${content.toString("base64")}`);
  expect(model.calls[1].last).toBe("and then");
});

test("a command runs in the middle of a turn, but only for those who may give it", async () => {
  const config = { commands: { allowFrom: { webhook: [PERSON] } } };
  const { server, model, write } = await openChat("webhook", () => hang(), {
    config,
    settings: { groupAllowFrom: ["*"] },
  });
  await write({ text: "work" });
  await until(() => model.calls.length);
  await write({ text: "/stop", from: "guest" });
  await server.shown("may not use commands");
  expect(model.calls[0].aborted).toBe(false);
  await write({ text: "/stop", mention: false });
  await until(() => model.calls[0].aborted && server.messages.length === 2);
});

test("text that only looks like a command goes to the model, and NO_REPLY goes nowhere", async () => {
  const { model, tenant, write, texts } = await openChat("webhook", () => say("NO_", "REPLY\n"));
  await write({ text: "/tmp is full", direct: true });
  await until(() => tenant.get(`/v1/sessions/agent:main:webhook:direct:${PERSON}`));
  await tenant.expectAtRest();
  expect([model.calls[0].last, texts()]).toEqual(["/tmp is full", []]);
});

test("an event or an answer past its limit is refused or cut, with the reason", async () => {
  const answer = `${"a".repeat(channelsLimits.chatAnswerChars - 1)}😀aaa`;
  const { server, write, deliver } = await openChat("webhook", () => say(answer));
  expect((await deliver(server.event({ text: "a".repeat(channelsLimits.chatEventBytes) }))).status).toBe(413);
  await write({ text: "talk", direct: true });
  await server.shown("5 more characters are in the transcript");
});

test("a second bot has its own webhook, and a channel that is not configured has none", async () => {
  const { server, tenant } = await openChat("webhook", undefined, {
    settings: { accounts: { two: { allowFrom: ["other"] } } },
  });
  const post = (path) =>
    fetch(`${tenant.url}/channels/${path}`, {
      method: "POST",
      ...server.event({ text: "hi", direct: true, from: "other" }),
    });
  expect((await post(`${tenant.id}/webhook/two`)).status).toBe(202);
  await server.shown("ANSWER");
  for (const path of [`${tenant.id}/slack`, `${tenant.id}/irc`, "nobody/webhook"])
    expect((await post(path)).status).toBe(404);
});

test("`covey channels setup` registers the webhook, and fails for a wrong token without showing it", async () => {
  const { server, tenant, configure } = await openChat("telegram");
  const setup = () => cli(tenant, "channels", "setup", "telegram", "--public-url", "https://covey.example");
  expect(await setup()).toMatchObject({ code: 0, stdout: expect.stringContaining("@covey_bot") });
  expect(server.bot.webhook.url).toBe(`https://covey.example/channels/${tenant.id}/telegram`);
  await configure({ botToken: "1:a-wrong-token" });
  const failed = await setup();
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining("Unauthorized") });
  expect(failed.stdout).not.toContain("a-wrong-token");
});

describe("the message tool", () => {
  const posting = (call) => {
    if (!isChild(call)) return delegate(call, [spawn("dig")], ["FOUND"]);
    if (call.used.length) return say("FOUND");
    return use(
      ["message", { message: "halfway", to: "", channel: null }],
      ["message", { message: "leak", target: "user:7" }],
    );
  };

  test("takes a child's message only to the chat that its tree came from", async () => {
    const { server, model, write } = await openChat("telegram", posting);
    await write({ text: "research", threadId: "9" });
    await server.shown("DONE");
    expect(server.messages).toMatchObject([{ text: "halfway", threadId: "9" }, { text: "DONE" }]);
    expect(model.calls.filter(isChild)[1].results[1]).toContain("forbidden");
  });

  test("takes it anywhere if the config says so", async () => {
    const { server, write } = await openChat("telegram", posting, {
      config: { channels: { defaults: { subagentMessages: "any" } } },
    });
    await write({ text: "research" });
    expect(await server.shown("leak")).toMatchObject({ to: "7" });
  });

  test("needs a destination in a session that is in no chat", async () => {
    const { server, tenant } = await openChat("telegram");
    expect(await tenant.invoke("message", { message: "hi" })).toMatchObject({
      error: expect.stringContaining("in no chat"),
    });
    await tenant.invoke("message", {
      action: "send",
      channel: "telegram",
      target: "telegram:-5:topic:8",
      message: "**hi**",
    });
    expect(await server.shown("<b>hi</b>")).toMatchObject({ to: "-5", threadId: "8" });
  });
});

describe("/hooks/agent", () => {
  test("starts one run for one key, and delivers what it delegates to the chat that it names", async () => {
    const { server, tenant, texts } = await openChat("slack", delegating(), { config: { hooks: { enabled: true } } });
    const { key } = await tenant.post("/v1/keys", { scope: "hook" });
    const body = JSON.stringify({ message: "A build failed", channel: "slack", to: "channel:C7" });
    const headers = { "x-openclaw-token": key, "content-type": "application/json", "idempotency-key": "build-1" };
    const call = async () => (await fetch(`${tenant.url}/hooks/agent`, { method: "POST", headers, body })).json();
    const first = await call();
    expect(first).toMatchObject({ ok: true, sessionKey: expect.stringMatching(/^hook:/) });
    expect(await call()).toEqual(first);
    expect(await server.shown("DONE")).toMatchObject({ to: "C7" });
    await tenant.expectAtRest();
    expect(texts()).toEqual(["DONE"]);
  });

  test("overrides a session's last chat for its own results only", async () => {
    const config = { hooks: { enabled: true, allowRequestSessionKey: true } };
    const script = (call) => (isChild(call) || call.heard.includes("hook") ? delegating()(call) : say("HELLO"));
    const { server, tenant, write } = await openChat("telegram", script, { config });
    const sessionKey = `agent:main:telegram:direct:${PERSON}`;
    await write({ text: "hi", direct: true });
    await server.shown("HELLO");
    await tenant.post("/hooks/agent", { message: "go", sessionKey, to: -77 });
    await server.shown("DONE");
    await tenant.post("/hooks/agent", { message: "quietly", sessionKey, deliver: false });
    await tenant.post("/hooks/agent", { message: "again", sessionKey });
    await until(() => server.messages.length === 3);
    expect(server.messages.map(({ to }) => to)).toEqual([PERSON, "-77", PERSON]);
  });

  test("ends its run after timeoutSeconds", async () => {
    const { server, tenant } = await openChat("webhook", () => hang(), { config: { hooks: { enabled: true } } });
    await tenant.post("/hooks/agent", { message: "go", channel: "webhook", to: "a", timeoutSeconds: 0.2 });
    await server.shown("timeoutSeconds ran out");
  });

  test("refuses what the config does not allow", async () => {
    await expect(covey.post("/hooks/agent", { message: "go" })).rejects.toThrow("hooks.enabled");
    const config = {
      hooks: { enabled: true, allowedAgentIds: ["ops"] },
      agents: { list: [{ id: "main" }, { id: "ops" }] },
    };
    const { tenant, model } = await openChat("slack", undefined, { config });
    const hook = (more) => tenant.post("/hooks/agent", { message: "go", agentId: "ops", ...more });
    await expect(hook({ agentId: undefined })).rejects.toThrow("allowedAgentIds");
    await expect(hook({ sessionKey: "main" })).rejects.toThrow("allowRequestSessionKey");
    await expect(hook({ channel: "slack" })).rejects.toThrow("Give `to`");
    await expect(hook({ channel: "discord", to: "1" })).rejects.toThrow("not in the config");
    expect(model.calls).toEqual([]);
    const { sessionKey } = await hook({});
    expect(await tenant.get(`/v1/sessions/${sessionKey}`)).toMatchObject({ agentId: "ops" });
  });

  test("takes hooks.token for the local tenant", async () => {
    await covey.configure({ hooks: { enabled: true, token: "a-local-hook-token" } });
    const hook = (token) => covey.fetch("/hooks/agent", { json: {}, headers: { authorization: `Bearer ${token}` } });
    expect([(await hook("a-local-hook-token")).status, (await hook("another")).status]).toEqual([400, 401]);
  });
});
