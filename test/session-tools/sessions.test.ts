import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { delegate, gate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const model = await startModel(() => say("NO_REPLY"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const tenantWith = (visibility, more = {}, tools = {}) =>
  covey.tenant(
    modelConfig(model, {
      agents: { list: [{ id: "main" }, { id: "other" }] },
      tools: { sessions: { visibility }, ...tools },
      ...more,
    }),
  );
const send = (sessionKey, message, timeoutSeconds) => ["sessions_send", { sessionKey, message, timeoutSeconds }];

test.each([
  ["self", {}, {}, ["me"]],
  ["tree", {}, {}, ["me", "child"]],
  ["agent", {}, {}, ["me", "child", "sibling"]],
  ["all", {}, {}, ["me", "child", "sibling"]],
  ["all", {}, { agentToAgent: { enabled: true, allow: ["main"] } }, ["me", "child", "sibling"]],
  ["all", {}, { agentToAgent: { enabled: true } }, ["me", "child", "sibling", "foreign"]],
  [
    "all",
    { agents: { defaults: { sandbox: { mode: "all" } }, list: [{ id: "main" }, { id: "other" }] } },
    { agentToAgent: { enabled: true } },
    ["me", "child"],
  ],
])("visibility %s (%#) holds in every session tool", async (visibility, more, tools, visible) => {
  const tenant = await tenantWith(visibility, more, tools);
  const { childSessionKey } = await tenant.invoke("sessions_spawn", { task: "t" }, "me");
  const keys = {
    me: "agent:main:me",
    child: childSessionKey,
    sibling: "agent:main:sibling",
    foreign: "agent:other:main",
  };
  await Promise.all([tenant.say(keys.sibling, "hi"), tenant.say(keys.foreign, "hi")]);
  await tenant.expectAtRest();

  const { sessions } = await tenant.invoke("sessions_list", { includeLastMessage: true }, "me");
  expect(sessions.map(({ key }) => key).sort()).toEqual(visible.map((name) => keys[name]).sort());
  const { results } = await tenant.invoke("sessions_search", { query: "hi" }, "me");
  expect(results.map(({ sessionKey }) => sessionKey).sort()).toEqual(
    visible
      .slice(2)
      .map((name) => keys[name])
      .sort(),
  );
  for (const [name, key] of Object.entries(keys)) {
    const { sessionId } = await tenant.get(`/v1/sessions/${key}`);
    const answers = await Promise.all([
      tenant.invoke("sessions_history", { sessionKey: sessionId }, "me"),
      tenant.invoke("session_status", { sessionKey: key }, "me"),
      tenant.invoke("sessions_search", { query: "hi", sessionKey: key }, "me"),
      tenant.invoke(...send(key, "x", 0), "me"),
    ]);
    expect(
      answers.map(({ status }) => status === "forbidden"),
      name,
    ).toEqual(Array(4).fill(!visible.includes(name)));
  }
});

test("sessions_list filters, links children and adds titles and messages on request", async () => {
  model.script = (call) =>
    call.who === "lister" ? delegate(call, [spawn("find geese", { label: "Birds" })], ["honk"]) : say("honk");
  await covey.ask("WHO_lister", "main");
  await covey.expectAtRest();
  const list = async (args) => (await covey.invoke("sessions_list", args)).sessions;

  const [child] = await list({ label: "Birds", includeDerivedTitles: true, includeLastMessage: true, messageLimit: 5 });
  expect(child).toMatchObject({
    kind: "other",
    model: "mock/m",
    totalTokens: 1100,
    parentSessionKey: "agent:main:main",
    derivedTitle: "Birds",
    lastMessagePreview: "honk",
  });
  expect(child.messages.map(({ text }) => text)).toEqual(["find geese", "honk"]);
  expect(await list({ kinds: ["main"], limit: 0 })).toMatchObject([
    { key: "agent:main:main", childSessions: [child.key] },
  ]);
  expect(await list({ search: "GEESE", activeMinutes: 5 })).toMatchObject([{ key: child.key }]);
  expect(await list({ agentId: "nobody" })).toEqual([]);
});

test("sessions_history is sanitised, redacted and bounded, and says so", async () => {
  const history = (args = {}) => covey.invoke("sessions_history", { sessionKey: "current", ...args }, "told");
  model.script = (call) =>
    call.used.length ? say("<think>hm</think>Use `<think>`.<|assistant|>") : use(["agents_list", {}]);
  await covey.ask("hello", "told");
  expect(await history({ limit: 0 })).toMatchObject({
    messages: [{ text: "hello" }, { text: "Use `<think>`." }],
    truncated: false,
    contentRedacted: false,
  });
  expect((await history({ includeTools: true })).messages.map(({ role }) => role)).toEqual([
    "user",
    "assistant",
    "tool",
    "assistant",
  ]);

  const key = `sk-${"a1B2".repeat(10)}`;
  for (let index = 0; index < 25; index++) await covey.ask(`${key} ${"word ".repeat(1000)}`, "told");
  const content = Array(10).fill({ type: "text", text: "word ".repeat(1000) });
  await covey.fetch("/v1/chat/completions", {
    json: { messages: [{ role: "user", content }] },
    headers: { "x-openclaw-session-key": "told" },
  });
  const large = await history({ limit: 1000 });
  expect(large).toMatchObject({
    truncated: true,
    droppedMessages: true,
    contentTruncated: true,
    contentRedacted: true,
  });
  expect(large.messages.at(-2).text).toBe("[sessions_history omitted: message too large]");
  expect(JSON.stringify(large)).not.toContain(key);
  expect(large.bytes).toBeLessThanOrEqual(limits.historyBytes);
});

test("session_status sets and clears a session's model", async () => {
  model.script = (call) => say(call.body.model);
  const status = (args) => covey.invoke("session_status", args, "status");

  expect((await status({ model: "mock/other" })).statusText).toContain("mock/other (override)");
  expect(await covey.ask("which?", "status")).toBe("other");
  expect((await status({ model: "mock/none" })).status).toBe("error");
  expect((await status({ model: "default" })).statusText).toMatch(/Model: mock\/m,[\s\S]*tokens 1100/);
  expect((await status({ sessionKey: "Covey Console" })).status).toBe("forbidden");
});

test("sessions_send gives the reply, delegated work included, and marks the message", async () => {
  const tenant = await tenantWith("agent");
  model.script = (call) => (call.who === "asked" ? delegate(call, [spawn("WHO_aide")], ["AID"]) : say("AID"));

  expect(await tenant.invoke(...send("main", "WHO_asked"), "asker")).toMatchObject({ status: "ok", reply: "DONE" });
  expect(model.of("asked")[0].last).toMatch(
    /^\[Inter-session message sourceSession=agent:main:asker isUser=false\]\nWHO_asked/,
  );
  const [first] = (await (await tenant.fetch("/v1/sessions/main/transcript")).text()).split("\n");
  expect(JSON.parse(first).source).toEqual({ kind: "session", sessionKey: "agent:main:asker" });
  expect((await tenant.invoke(...send("agent:main:slack:channel:C1:thread:9", "x"))).error).toContain(
    "session, agent:main:slack:channel:C1.",
  );
});

test("when the wait runs out the target goes on, and its reply comes as a message", async () => {
  const [tenant, held] = [await tenantWith("agent"), gate()];
  model.script = (call) => (call.who === "tardy" ? held.opened.then(() => say("WHO_belated")) : say("REPLY_SKIP"));

  expect((await tenant.invoke(...send("main", "WHO_tardy", 0.1), "asker")).status).toBe("timeout");
  held.open();
  await until(() => model.of("belated").length);
  await tenant.expectAtRest();
  expect(model.of("tardy")).toHaveLength(1);
});

test.each([0, 3])("two sessions answer each other %i times", async (maxPingPongTurns) => {
  const tenant = await tenantWith("agent", { session: { agentToAgent: { maxPingPongTurns } } });
  const who = `pong${maxPingPongTurns}`;
  model.script = () => say(`WHO_${who}`);
  await tenant.invoke(...send("main", `WHO_${who}`, 0), "asker");
  await until(() => model.of(who).length > maxPingPongTurns);
  await tenant.expectAtRest();

  expect(model.of(who)).toHaveLength(1 + maxPingPongTurns);
});

test("the bound holds around a ring of sessions that wait for each other, and none hangs", async () => {
  const tenant = await tenantWith("agent");
  const next = { a: "b", b: "c", c: "a" };
  model.script = (call) => (call.last.includes("RING") ? use(send(next[call.who], "RING", 600)) : say("REPLY_SKIP"));
  for (const name of Object.keys(next)) await tenant.ask(`WHO_${name}`, name);
  await tenant.say("a", "RING");
  await until(() => model.calls.some((call) => call.last.includes("maxPingPongTurns")));
  await tenant.expectAtRest();

  expect(model.calls.filter((call) => /isUser=false\]\nRING/.test(call.last))).toHaveLength(6);
});

test.each([
  ["ends silently", "ANNOUNCE_SKIP"],
  ["needs no further answer", "AID"],
])("sessions_send gives the target's own answer when what it delegated %s", async (how, result) => {
  const [tenant, who] = [await tenantWith("agent"), how.split(" ")[0]];
  model.script = async (call) => {
    if (call.who === who)
      return call.heard.includes("AID")
        ? say("NO_REPLY")
        : call.used.length
          ? say("It is 7.")
          : use(spawn("WHO_aside"));
    await until(async () => (await tenant.get("/v1/sessions/main")).state === "idle");
    return say(result);
  };

  expect(await tenant.invoke(...send("main", `WHO_${who}`, 600), "asker")).toMatchObject({
    status: "ok",
    reply: "It is 7.",
  });
  await tenant.expectAtRest();
});

test("a keyed sessions_send that is repeated while it waits leaves the reply to its first caller", async () => {
  const [tenant, held] = [await tenantWith("agent"), gate()];
  model.script = () => held.opened.then(() => say("pong"));
  const call = {
    tool: "sessions_send",
    args: { sessionKey: "main", message: "WHO_twice" },
    sessionKey: "asker",
    idempotencyKey: "k",
  };
  const invoke = async () => (await tenant.post("/tools/invoke", call)).result.details;
  const first = invoke();
  await until(() => model.of("twice").length);

  expect((await invoke()).error).toContain("has been started");
  held.open();
  expect([(await first).reply, (await invoke()).reply]).toEqual(["pong", "pong"]);
});
