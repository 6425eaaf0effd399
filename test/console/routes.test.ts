import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import WebSocket from "ws";
import { limits } from "../../src/limits/index.ts";
import { delegate, gate, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const model = await startModel();
const config = modelConfig(model, { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } });
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close()]));

/** Gathers a tree's events, and resolves once it has caught up. */
async function watch(query, lastId, tenant = covey) {
  const left = new AbortController();
  const init = { signal: left.signal, headers: lastId ? { "last-event-id": lastId } : {} };
  const seen = { events: [], tasks: {}, lastId, leave: () => left.abort(), ended: undefined };
  const read = async () => {
    for await (const { id, data } of tenant.client.events(`/v1/tree/events?${new URLSearchParams(query)}`, init)) {
      const event = JSON.parse(data);
      seen.events.push(event);
      seen.lastId = id ?? seen.lastId;
      if (event.task) seen.tasks[event.task.label] = event.task;
    }
  };
  seen.ended = read().catch((error) => error);
  await until(() => seen.events.some(({ type }) => type === "ready"));
  return seen;
}

const start = (label, sessionKey, tenant = covey) =>
  tenant.invoke("sessions_spawn", { task: label, label }, sessionKey);
const listed = async (runId) => (await covey.list("/v1/tasks", { rootRunId: runId }))[0];

test("one stream tells of every run at every depth, and of no other tree", async () => {
  const leafMayEnd = gate();
  model.script = (call) => {
    if (call.who === "top") return delegate(call, [spawn("WHO_middle", { label: "middle" })], ["MIDDLE"]);
    if (call.who === "middle") return delegate(call, [spawn("WHO_leaf", { label: "leaf" })], ["LEAF"], "MIDDLE");
    return call.who === "leaf" ? say(leafMayEnd.opened, "LEAF") : say("OK");
  };
  const bySession = await watch({ rootSessionKey: "deep" });
  expect(bySession.events).toMatchObject([{ type: "ready", complete: true }]);
  await start("stranger", "elsewhere");
  const { runId } = await covey.say("deep", "WHO_top");
  await until(() => bySession.tasks.leaf?.state === "running" && bySession.tasks.middle.waitingOn === "children");
  const byRun = await watch({ rootRunId: runId });
  expect(byRun.events.map((event) => event.task?.label ?? event.type)).toEqual(["middle", "leaf", "ready"]);

  leafMayEnd.open();
  await covey.expectAtRest();
  const [leaf, middle] = await covey.list("/v1/tasks", { rootRunId: runId });
  expect([leaf.outcome, middle.outcome, leaf.parentRunId]).toEqual(["success", "success", middle.runId]);
  for (const { tasks, leave } of [bySession, byRun]) {
    await until(() => expect(tasks).toEqual({ leaf, middle }) ?? true);
    leave();
  }
});

test("a client that resumes gets what it missed, or the whole tree if the service has restarted", async () => {
  model.script = ({ heard }) => (heard.startsWith("slow") ? hang() : say("OK"));
  await start("quick", "resumed");
  await covey.expectAtRest();
  const slow = await start("slow", "resumed");
  const first = await watch({ rootSessionKey: "resumed" });
  first.leave();
  await covey.post(`/v1/tasks/${slow.runId}/cancel`);
  await covey.expectAtRest();

  const second = await watch({ rootSessionKey: "resumed" }, first.lastId);
  expect(second.tasks).toEqual({ slow: await listed(slow.runId) });
  expect(second.tasks.slow.outcome).toBe("killed");
  const third = await watch({ rootSessionKey: "resumed", after: second.lastId });
  expect(third.tasks).toEqual({});

  await covey.restart();
  for (const id of [second.lastId, "nonsense", `${second.lastId}9`]) {
    const again = await watch({ rootSessionKey: "resumed" }, id);
    expect(Object.keys(again.tasks)).toEqual(["quick", "slow"]);
    again.leave();
  }
});

test("a stream must name its tree", async () => {
  await expect(covey.get("/v1/tree/events")).rejects.toThrow("`rootSessionKey` or `rootRunId`");
});

test("a tenant has a bounded number of streams, gets a place back when a client leaves, and ends them when it is deleted", async () => {
  model.script = () => say("OK");
  const tenant = await covey.tenant(config);
  const root = { rootSessionKey: "main" };
  const streams = await Promise.all(Array.from({ length: limits.treeStreams }, () => watch(root, undefined, tenant)));
  await expect(tenant.get("/v1/tree/events?rootSessionKey=main")).rejects.toMatchObject({ type: "too_many_streams" });
  streams.pop().leave();
  // The service may notice that a client has left only when it next writes to it.
  await start("any", "main", tenant);
  const again = await until(async () => {
    const response = await tenant.fetch("/v1/tree/events?rootSessionKey=main");
    return response.ok && response;
  });
  await covey.admin.delete(`/admin/tenants/${tenant.id}`);
  expect(await again.text()).toContain("event: ready");
  expect(new Set(await Promise.all(streams.map(({ ended }) => ended)))).toEqual(new Set([undefined]));
});

test("a session's steps have times and usage, no text, and come in pages", async () => {
  model.script = ({ used }) => (used.length > 0 ? say("PRIVATE") : use(["read", { path: "PRIVATE" }]));
  await covey.ask("PRIVATE", "stepping");
  const steps = await covey.list("/v1/sessions/stepping/steps", { limit: "1" });
  expect(steps).toMatchObject([
    { kind: "model", name: "mock/m", usage: { input: 1000, output: 100 } },
    { kind: "tool", name: "read", isError: true },
    { kind: "model" },
  ]);
  const times = steps.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt]);
  expect(times).toEqual(times.toSorted());
  expect(JSON.stringify(steps)).not.toContain("PRIVATE");
  await expect(covey.get("/v1/sessions/never/steps")).rejects.toMatchObject({ status: 404 });
  await covey.expectAtRest();
});

async function openSocket() {
  const socket = new WebSocket(`${covey.url.replace("http", "ws")}/console/socket`);
  const frames = [];
  socket.on("message", (data) => frames.push(JSON.parse(data)));
  const closed = once(socket, "close").then(([code]) => code);
  await once(socket, "open");
  const follow = (id, path, key = covey.key) =>
    socket.send(JSON.stringify({ id, path, headers: { authorization: `Bearer ${key}` } }));
  const of = (id) => JSON.stringify(frames.filter((frame) => frame.id === id));
  return { socket, follow, closed, of };
}

test("a console's socket carries several streams, each under its own key, until it leaves them", async () => {
  model.script = () => say("HEARD");
  const other = await covey.tenant(config);
  const { socket, follow, closed, of } = await openSocket();
  follow(1, "/v1/sessions/carried/events");
  follow(2, "/v1/tree/events?rootSessionKey=carried");
  follow(3, "/v1/sessions/carried/events", other.key);
  follow(4, "/v1/sessions/carried/events", "cv_default_guess");
  await until(
    () => of(1).includes("idle") && of(2).includes("ready") && of(3).includes("idle") && of(4).includes('"status":401'),
  );
  await start("carried-child", "carried");
  await until(() => of(1).includes("HEARD") && of(2).includes("carried-child"));
  expect(of(3)).not.toContain("HEARD");
  for (const id of [1, 2, 3]) socket.send(JSON.stringify({ id }));
  const leftAtMs = Date.now();
  expect(await closed).toBe(1000);
  expect(Date.now() - leftAtMs).toBeGreaterThan(limits.consoleSocketIdleMs - 1000);
  await covey.expectAtRest();
});

test("a revoked key's streams end and hear nothing more, while another key's go on", async () => {
  model.script = () => say("HEARD");
  const { id, key } = await covey.post("/v1/keys", { scope: "read" });
  const { socket, follow, of } = await openSocket();
  const paths = ["/v1/sessions/revoked/events", "/v1/tree/events?rootSessionKey=revoked"];
  for (const [at, path] of [...paths, ...paths].entries()) follow(at, path, at < 2 ? key : undefined);
  const direct = new WebSocket(covey.url.replace("http", "ws") + paths[0], {
    headers: { authorization: `Bearer ${key}` },
  });
  const [heard, closed] = [[], once(direct, "close")];
  direct.on("message", (data) => heard.push(String(data)));
  await until(() => heard.length > 0 && [0, 1, 2, 3].every((at) => /idle|ready/.test(of(at))));

  await covey.delete(`/v1/keys/${id}`);
  await start("revoked-child", "revoked");
  await until(() => of(2).includes("HEARD") && of(3).includes("revoked-child"));
  expect(of(0) + of(1) + heard.join()).not.toMatch(/HEARD|revoked-child/);
  await until(() => [0, 1].every((at) => of(at).includes('"status":200')));
  // The client would wait half a minute for workerd to end the connection too.
  await until(() => direct.readyState !== WebSocket.OPEN);
  direct.terminate();
  expect((await closed)[0]).toBe(1008);
  socket.close();
  await covey.expectAtRest();
});

test("a console's socket is closed for any other path, for what is not JSON, and for one stream too many", async () => {
  const [path, text, many] = await Promise.all([openSocket(), openSocket(), openSocket()]);
  path.follow(1, "/v1/export");
  text.socket.send("hello");
  for (let id = 0; id < limits.consoleSocketStreams; id++) many.follow(id, "/v1/sessions/many/events");
  await until(() => many.of(limits.consoleSocketStreams - 1).includes("idle"));
  many.follow(99, "/v1/sessions/many/events");
  expect(await Promise.all([path.closed, text.closed, many.closed])).toEqual([1008, 1008, 1008]);
  expect((await covey.fetch("/console/socket")).status).toBe(400);
});

test("a session lists its queue and its conversations, and gives the entries of any of them", async () => {
  model.script = ({ heard }) => (heard.includes("Hold") && !heard.includes("Next") ? hang() : say("OK"));
  const path = "/v1/sessions/reviewed";
  await covey.ask("First", "reviewed");
  await covey.say("reviewed", "/new");
  await covey.say("reviewed", "/new Hold");
  const { runId } = await covey.say("reviewed", "Later");
  await covey.say("reviewed", "/steer Left");
  expect(await covey.list(`${path}/queue`)).toEqual([
    { kind: "message", runId, text: "Later" },
    { kind: "steer", text: "Left" },
  ]);
  await covey.say("reviewed", "/stop");
  await covey.ask("Next", "reviewed");
  expect(await covey.list(`${path}/conversations`, { limit: 1 })).toMatchObject([
    { title: "Hold", firstSeq: 3, lastSeq: 5 },
    { title: "First", firstSeq: 1, lastSeq: 2 },
  ]);
  expect(await covey.list(`${path}/entries`, { after: 1, to: 4, limit: 2, brief: true })).toMatchObject([
    { seq: 2, parts: [], usage: { input: 1000 } },
    { seq: 3, parts: [{ text: "Hold" }] },
    { seq: 4, previousRun: { outcome: "killed" } },
  ]);
});

test("tasks are found by a part of their label, text or id", async () => {
  model.script = () => say("OK");
  const tenant = await covey.tenant(config);
  const { runId } = await tenant.post("/v1/tasks", { task: 'Count 100% of the "Äpfel"', label: "Fruit" });
  await tenant.post("/v1/tasks", { task: "Other" });
  await tenant.expectAtRest();
  const found = async (search) => (await tenant.list("/v1/tasks", { search })).map((task) => task.runId);
  for (const search of ["fRUit", '"Äpfel"', "%", runId]) expect(await found(search), search).toEqual([runId]);
  expect(await found("subagent")).toEqual([]);
});

test("a check of a config gives each problem and warning its line, and stores nothing", async () => {
  const { version } = await covey.get("/v1/config");
  const check = async (...lines) =>
    (await covey.fetch("/v1/config/check", { method: "POST", body: lines.join("\r\n") })).json();
  const linesOf = (remarks) => remarks.map(({ line }) => line).sort();
  const wrong = await check(
    "\uFEFF{ /* agents: [",
    "*/ agents: { list: [{ id: 'a' },",
    "  { name: 'no id' }],",
    '  "defaults": { subagents: {',
    "    maxConcurrent: 'many' } } } }",
  );
  expect(linesOf(wrong.problems)).toEqual([3, 5]);
  expect(linesOf((await check("{", "a: 1", "b: 2 }")).problems)).toEqual([3]);
  expect(await check("{", "", "  'not known': 1 }")).toMatchObject({ problems: [], remarks: [{ line: 3 }] });
  expect((await covey.get("/v1/config")).version).toBe(version);
});

const get = (path, headers) => fetch(`${covey.url}${path}`, { headers });

test("the page and all that it refers to are served without a key, and are under 100 KB gzipped", async () => {
  const paths = new Set(["/console"]);
  let bytes = 0;
  for (const path of paths) {
    const response = await get(path);
    expect(response.status, path).toBe(200);
    expect(response.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
    const text = await response.text();
    bytes += gzipSync(text).length;
    for (const [found] of text.matchAll(/(?<=")\/console\/[\w-]+\.\w+(?=")/g)) paths.add(found);
    expect((await get(path, { "if-none-match": response.headers.get("etag") })).status).toBe(304);
  }
  expect([...paths].sort()).toEqual(["/console", "/console/icon.svg", "/console/main.css", "/console/main.js"]);
  expect(bytes).toBeLessThan(100_000);
  for (const name of ["tsconfig.json", "constructor", "..%2Fserve.ts"]) {
    expect((await get(`/console/${name}`)).status).toBe(404);
  }
});
