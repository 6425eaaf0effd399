import { once } from "node:events";
import OpenAI from "openai";
import { afterAll, expect, test } from "vitest";
import WebSocket from "ws";
import { limits } from "../../src/limits/index.ts";
import { gate, hang, modelConfig, say, startCovey, startModel, until } from "../support/index.ts";

const model = await startModel(() => say("unscripted"));
const config = modelConfig(model, { agents: { list: [{ id: "main" }, { id: "helper", name: "Helper" }] } });
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close()]));

const client = new OpenAI({ baseURL: `${covey.url}/v1`, apiKey: covey.key, maxRetries: 0 });
const user = (content) => ({ role: "user", content });
const complete = async (body, options = {}) =>
  (await client.chat.completions.create({ model: "covey", ...body }, options)).choices[0].message.content;
const hello = { model: "covey", messages: [user("hello")] };

test.each([
  ["bad JSON", { body: "{" }, 400, "JSON"],
  ["an unknown agent", { json: { ...hello, model: "covey/nobody" } }, 404, "main, helper"],
  ["a provider's model", { json: { ...hello, model: "gpt-4o" } }, 404, "x-openclaw-model"],
  [
    "an unknown model behind the agent",
    { json: hello, headers: { "x-openclaw-model": "mock/none" } },
    400,
    "mock/none",
  ],
  ["a wrong key", { json: hello, headers: { authorization: "Bearer wrong" } }, 401, "key"],
  ["an oversized body", { json: { messages: [user("x".repeat(limits.requestBytes))] } }, 413, "limit"],
  ["too many messages", { json: { messages: Array(limits.historyMessages + 1).fill(user("x")) } }, 400, "messages"],
  [
    "oversized instructions",
    { json: { messages: [{ role: "system", content: "x".repeat(limits.instructionChars + 1) }, user("x")] } },
    400,
    "system",
  ],
  ["a tool without its function", { json: { ...hello, tools: [{ type: "function" }] } }, 400, "tools.0.function"],
  [
    "a last message that is not the user's",
    { json: { messages: [{ role: "assistant", content: "x" }] } },
    400,
    "last message",
  ],
  [
    "an image by address",
    { json: { messages: [user([{ type: "image_url", image_url: { url: "https://example.com/a.png" } }])] } },
    400,
    "data: URL",
  ],
  [
    "an oversized session key",
    { json: hello, headers: { "x-openclaw-session-key": "k".repeat(limits.sessionKeyChars) } },
    400,
    "at most",
  ],
  [
    "an oversized idempotency key",
    { json: hello, headers: { "idempotency-key": "k".repeat(limits.idempotencyKeyChars + 1) } },
    400,
    "idempotency-key",
  ],
  [
    "a sub-agent's key that was never spawned",
    { json: { ...hello, stream: true }, headers: { "x-openclaw-session-key": "agent:main:subagent:x" } },
    404,
    "no session",
  ],
])("%s gets a clear refusal, and changes nothing", async (_name, { json, body, headers }, status, cause) => {
  const init = {
    method: "POST",
    body: body ?? JSON.stringify(json),
    headers: { "content-type": "application/json", ...headers },
  };
  const response = await covey.fetch("/v1/chat/completions", init);

  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringContaining(cause)]);
  expect(model.calls).toEqual([]);
  expect(await covey.list("/v1/sessions")).toEqual([]);
});

test("the agents are listed as models, and a request can pick an agent, its model and an image", async () => {
  model.script = () => say("seen");
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  const messages = [{ role: "system", content: "Be brief." }, user([{ type: "text", text: "WHO_picky" }, image])];
  await complete({ model: "openclaw/helper", messages }, { headers: { "x-openclaw-model": "mock/other" } });

  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["covey", "covey/default", "covey/helper", "openclaw/helper"]),
  );
  const [{ body, system, turns }] = model.of("picky");
  expect([body.model, system]).toEqual(["other", expect.stringMatching(/"Helper"[\s\S]*Be brief\.$/)]);
  expect(turns[0].content).toContainEqual(image);
});

test("a new session is seeded with the history, and one that exists takes only the new message", async () => {
  model.script = (call) => say(call.turns.map(({ content }) => content).join(","));
  const messages = [user("a"), { role: "assistant", content: "b" }, user("c")];

  expect([await complete({ messages }), await complete({ messages })]).toEqual(["a,b,c", "a,b,c"]);
  expect([await complete({ messages, user: "u" }), await complete({ messages, user: "u" })]).toEqual([
    "a,b,c",
    "a,b,c,a,b,c,c",
  ]);
});

test("text streams as it is written, and no part of a control token does", async () => {
  const rest = gate();
  const piecesOf = async (content) => {
    const pieces = [];
    for await (const chunk of await client.chat.completions.create({
      model: "covey",
      messages: [user(content)],
      stream: true,
    })) {
      if (chunk.choices[0].delta.content) pieces.push(chunk.choices[0].delta.content);
      if (pieces.length) rest.open();
    }
    return pieces;
  };
  model.script = ({ last }) =>
    ({ live: say("Hello there, ", rest.opened, "world"), skip: say("ANN", "OUNCE_", "SKIP"), none: say("NO_REPLY\n") })[
      last
    ];

  expect((await piecesOf("live")).join("")).toBe("Hello there, world");
  expect([await piecesOf("skip"), await piecesOf("none")]).toEqual([[], []]);
});

test("work goes on when the client leaves, and the SDK's retry joins it", async () => {
  const [held, leaving] = [gate(), new AbortController()];
  model.script = () => held.opened.then(() => say("once"));
  const messages = [user("WHO_joiner")];
  const first = complete({ messages }, { signal: leaving.signal });
  await until(() => model.of("joiner").length);
  leaving.abort();
  await expect(first).rejects.toThrow();
  const retry = { json: { model: "covey", messages }, headers: { "x-stainless-retry-count": "1" } };
  const streamed = await covey
    .fetch("/v1/chat/completions", { ...retry, signal: AbortSignal.timeout(500) })
    .catch(() => undefined);
  const joined = covey.fetch("/v1/chat/completions", retry);
  await covey.get("/v1/doctor");
  held.open();

  expect(streamed).toBeUndefined();
  expect((await (await joined).json()).choices[0].message.content).toBe("once");
  expect(model.of("joiner")).toHaveLength(1);
});

test("a repeated Idempotency-Key gives the first answer, and starts nothing", async () => {
  model.script = () => say(`answer ${model.of("keyed").length}`);
  const options = { headers: { "idempotency-key": "k1" } };
  const post = async () =>
    (await covey.fetch("/v1/sessions/keyed/messages", { json: { text: "WHO_posted" }, ...options })).json();

  expect([
    await complete({ messages: [user("WHO_keyed")] }, options),
    await complete({ messages: [user("WHO_keyed")] }, options),
  ]).toEqual(["answer 1", "answer 1"]);
  expect(await post()).toEqual(await post());
  await covey.expectAtRest();
  expect(model.of("posted")).toHaveLength(1);
});

test("two requests to one session each get their own answer, and a command gets its reply", async () => {
  model.script = ({ last }) => say(`re ${last}`);

  expect(await Promise.all([covey.ask("a", "shared"), covey.ask("b", "shared")])).toEqual(["re a", "re b"]);
  expect(await covey.ask("/status", "shared")).toContain("Session: agent:main:shared");
});

test("a WebSocket that never reads is dropped at its backlog, and can resume", async () => {
  const follow = (query) =>
    new WebSocket(`${covey.url.replace("http", "ws")}/v1/sessions/deaf/events${query}`, {
      headers: { authorization: `Bearer ${covey.key}` },
    });
  const socket = follow("");
  let last = 0;
  socket.on("message", (data) => {
    last = JSON.parse(data).seq ?? last;
  });
  await once(socket, "open");
  socket.pause();
  // Each reply is sent as it streams, and again when it is stored.
  model.script = () => say("x".repeat(limits.streamBacklogBytes / 16));
  for (let turn = 0; turn < 10; turn++) await covey.ask("more", "deaf");
  socket.resume();
  expect((await once(socket, "close"))[0]).toBe(1013);
  const resumed = follow(`?after=${last}`);
  expect(JSON.parse((await once(resumed, "message"))[0]).seq).toBe(last + 1);
  resumed.terminate();
});

test("events come by SSE and by WebSocket, and resume after a seq", async () => {
  model.script = () => say("reply");
  await covey.ask("one", "watched");
  const socket = new WebSocket(`${covey.url.replace("http", "ws")}/v1/sessions/watched/events?after=1`, {
    headers: { authorization: `Bearer ${covey.key}` },
  });
  const live = [];
  socket.on("message", (data) => live.push(JSON.parse(data)));
  await until(() => live.length === 2);
  await covey.ask("two", "watched");
  await until(() => live.filter(({ type }) => type === "idle").length === 2);
  socket.close();
  const replayed = [];
  for await (const { event, id } of covey.client.events("/v1/sessions/watched/events", {
    headers: { "last-event-id": "2" },
  })) {
    if (event === "idle") break;
    replayed.push(id);
  }

  expect(live.map(({ type, seq, state }) => seq ?? state ?? type)).toEqual([
    2,
    "idle",
    3,
    "running",
    "step",
    "delta",
    4,
    "ended",
    "idle",
  ]);
  expect(replayed).toEqual(["3", "4"]);
});

test("a full inbox refuses a further message, and /stop empties it", async () => {
  model.script = () => hang();
  const tenant = await covey.tenant(config);
  for (let sent = 0; sent <= limits.inboxItems; sent += 91)
    await Promise.all(Array.from({ length: 91 }, () => tenant.say("main", "x")));

  await expect(tenant.say("main", "one more")).rejects.toMatchObject({ status: 429, type: "inbox_full" });
  await tenant.say("main", "/stop");
  await tenant.expectAtRest();
});

test("/tools/invoke answers in OpenClaw's shape, and 404 for a tool that the session lacks", async () => {
  const tenant = await covey.tenant({ ...config, tools: { deny: ["agents_list"] } });
  const lacking = await tenant.fetch("/tools/invoke", { json: { tool: "agents_list" } });
  const details = { status: "ok", active: [], recent: [] };

  expect(await tenant.post("/tools/invoke", { tool: "subagents", action: "list" })).toEqual({
    ok: true,
    result: { content: [{ type: "text", text: JSON.stringify(details) }], details },
  });
  expect([lacking.status, await lacking.json()]).toEqual([
    404,
    { ok: false, error: { type: "not_found", message: expect.stringContaining("agents_list") } },
  ]);
});
