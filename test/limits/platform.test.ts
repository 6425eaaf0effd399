import { DatabaseSync } from "node:sqlite";
import { afterAll, expect, test, vi } from "vitest";
import { Actor } from "../../src/actor/actor.ts";
import { pack } from "../../src/actor/chunks.ts";
import { loadTenant } from "../../src/actor/configured-actor.ts";
import { defineCell } from "../../src/actor/db.ts";
import { combine, defineCall, defineTimer } from "../../src/actor/handlers.ts";
import { toPage } from "../../src/actor/paging.ts";
import { openStream } from "../../src/actor/stream.ts";
import { countRequest, findAccess } from "../../src/http/access.ts";
import { limits } from "../../src/limits/index.ts";
import { taskProgress } from "../../src/objects/session/publish.ts";
import { readPage, transcriptTables } from "../../src/objects/session/transcript.ts";
import { modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";

// What Cloudflare allows: 2 MB a row, 32 MiB a call, 128 MB an isolate, about 16 calls in a chain.

const model = await startModel(() => say("ok"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const SELF = { tenant: "t.1", address: "session:s" };

async function openObject(feature = [], more = {}) {
  const sqlite = new DatabaseSync(":memory:");
  const exec = vi.fn((query, params) => sqlite.prepare(query).all(...params));
  const host = {
    storage: { exec, transaction: (work) => work() },
    now: () => 1,
    setAlarm: vi.fn(),
    after: () => () => {},
    waitUntil() {},
    ...more,
  };
  const actor = new Actor(host, combine(feature));
  await actor.enter(SELF, 0);
  return actor;
}

test("a run whose state is larger than a row is answered", async () => {
  model.script = () => say("ok");
  const roomy = { ...modelConfig(model).models.providers.mock, models: [{ id: "m", contextWindow: 2_000_000 }] };
  const tenant = await covey.tenant({ ...modelConfig(model), models: { providers: { mock: roomy } } });
  const messages = [
    { role: "system", content: "\u0001".repeat(limits.instructionChars) },
    { role: "user", content: "Hello" },
  ];
  const { choices } = await tenant.post("/v1/chat/completions", { model: "covey", messages });
  expect(choices[0].message.content).toBe("ok");
});

test("a value of several rows is read back as it was last set, and listed once", async () => {
  const { db } = await openObject();
  for (const value of ["😀".repeat(2 * limits.rowChars), "é".repeat(limits.rowChars), "short", undefined]) {
    db.set(defineCell("large/one"), value);
    db.forget();
    expect(db.get(defineCell("large/one")) === value).toBe(true);
    expect(db.keys("large/", "", 10)).toEqual(value ? ["one"] : []);
  }
});

test("a page of a transcript of screenshots does not load them all", async () => {
  const actor = await openObject();
  const entry = JSON.stringify({ base64: "x".repeat(10 * limits.columnChars) });
  for (let seq = 1; seq <= 100; seq++) {
    actor.db.run(transcriptTables, "INSERT INTO transcript VALUES (?, 's', ?)", seq, pack(actor.db, entry));
  }
  const { exec } = actor.host.storage;
  exec.mockClear();
  const page = readPage(actor, 1, 100);
  expect(page.length).toBeGreaterThan(1);
  expect(JSON.stringify(exec.mock.results).length).toBeLessThan((page.length + 2) * entry.length);
});

test("an isolate forgets large tenants sooner than small ones", async () => {
  const call = vi.fn(async ({ tenant }) => {
    const chars = tenant.startsWith("large") ? limits.cacheChars / 2 : 1;
    return { ok: true, value: { uid: tenant, revision: 1, chars } };
  });
  const network = { shared: new Map(), now: () => 1, call };
  for (const uid of ["a", "b", "c", "a", "large1", "large2", "large1", "large3", "large1"])
    await loadTenant(network, uid);
  expect(call.mock.calls.map(([to]) => to.tenant)).toEqual(["a", "b", "c", "large1", "large2", "large3", "large1"]);
});

test("a reader that falls behind by a few large events is disconnected", () => {
  const onClose = vi.fn();
  const stream = openStream({ after: () => () => {} }, "", onClose);
  stream.write("x".repeat(limits.streamBacklogBytes));
  expect(onClose).not.toHaveBeenCalled();
  stream.write("x".repeat(10_000));
  expect(onClose).toHaveBeenCalledOnce();
});

test("a call at the end of a long chain waits for an alarm, which starts a new chain", async () => {
  const relay = defineCall("relay");
  const call = vi.fn(async () => ({ ok: true, value: "far" }));
  const actor = await openObject([relay.handle((actor) => actor.ask("session:next", relay))], { call });
  await actor.call(SELF, "relay", null, 0, limits.callHops - 1);
  const answer = actor.call(SELF, "relay", null, 0, limits.callHops);
  await new Promise(setImmediate);
  expect([call.mock.calls.length, actor.host.setAlarm.mock.lastCall]).toEqual([1, [1]]);
  await actor.alarm();
  expect(await answer).toEqual({ ok: true, value: "far" });
  expect(call.mock.calls.map((args) => args[4])).toEqual([limits.callHops, 1]);
  actor.timers.set(defineTimer("later"), 5000);
  expect(actor.host.setAlarm.mock.lastCall).toEqual([5000]);
});

test.each([
  ["stands at the alarm's time", 1],
  ["is behind the alarm's time", 2],
])("the next alarm is later than the one that rings, when the clock %s", async (_, scheduledTime) => {
  const again = defineTimer("again");
  const actor = await openObject([again.handle((actor) => actor.timers.set(again, actor.host.now()))]);
  actor.timers.set(again, scheduledTime);
  await actor.alarm({ scheduledTime, isRetry: false });
  expect(actor.host.setAlarm.mock.calls).toEqual([[scheduledTime], [scheduledTime + 1]]);
});

test("a call whose run stops while it waits for the alarm is not made", async () => {
  const call = vi.fn();
  const actor = await openObject([], { call });
  const run = new AbortController();
  actor.chain.hops = limits.callHops;
  const answer = actor.ask("workspace:main", defineCall("write"), null, run.signal);
  run.abort();
  await actor.alarm();
  await expect(answer).rejects.toThrow("aborted");
  expect(call).not.toHaveBeenCalled();
});

test("a tenant's requests stay counted when a large one pushes it out of the cache", async () => {
  const quotas = { requestsPerMinute: 1 };
  const call = async ({ tenant }) => {
    const snapshot = { uid: `${tenant}.1`, id: tenant, revision: 1, chars: limits.cacheChars, quotas };
    return { ok: true, value: { access: { keys: [], snapshot }, quotaStatus: {}, recentRequests: 0 } };
  };
  const network = { shared: new Map(), now: () => 1, call };
  const request = async (name) =>
    countRequest(network, (await findAccess({ env: {}, var: { network } }, name)).snapshot);
  await request("one");
  await request("other");
  await expect(request("one")).rejects.toMatchObject({ status: 429 });
});

test("the cron tool counts jobs that do not fit one page", async () => {
  const tenant = await covey.tenant(modelConfig(model, { gateway: { tools: { allow: ["cron"] } } }));
  const cron = async (args) => (await tenant.post("/tools/invoke", { tool: "cron", args })).result.details;
  const job = { schedule: { at: "1h" }, payload: { kind: "agentTurn", message: "x".repeat(50_000) } };
  const jobs = limits.pageOfRowsChars / 50_000 + 1;
  for (let n = 0; n < jobs; n++) await cron({ action: "add", job });
  expect(await cron({ action: "status" })).toMatchObject({ jobs });
});

test("many calls in a row that each call back are all answered", async () => {
  const add = (n) => [
    "cron",
    {
      action: "add",
      job: { name: `job${n}`, schedule: { at: "1h" }, payload: { kind: "agentTurn", message: "Dig." } },
    },
  ];
  model.script = (call) => (call.used.length ? say("ok") : use(...Array.from({ length: 12 }, (_, n) => add(n))));
  const tenant = await covey.tenant(modelConfig(model));
  expect(await tenant.ask("Schedule them.")).toBe("ok");
  expect(await tenant.list("/v1/cron")).toHaveLength(12);
});

test.each([
  [limits.pageOfRowsChars / 4, 3],
  [limits.pageOfRowsChars, 1],
])("a page of rows of %d characters ends after %d, and says where to go on", (chars, count) => {
  const rows = [1, 2, 3, 4, 5].map((id) => ({ id, record: "x".repeat(chars) }));
  const page = toPage(
    rows,
    100,
    ({ id }) => [id],
    ({ id }) => id,
  );
  expect(page).toEqual({ data: [1, 2, 3].slice(0, count), next: String(count) });
});

test("a task's record keeps the start of a long error or name", () => {
  const long = "x".repeat(3_000_000);
  const run = { phase: { state: "running" }, lastError: long, open: { names: [long], calls: ["started"] } };
  const cut = `${"x".repeat(limits.taskFieldChars)} [Cut at 4000 of 3000000 characters.]`;
  const [{ lastError, activity }, ended] = [taskProgress(run), taskProgress({ ...run, outcome: "error", error: long })];
  expect([lastError, activity, ended.lastError].map((text) => text.slice(0, 5000))).toEqual([cut, cut, cut]);
});

test("a result that one call could not carry is cut, and arrives", async () => {
  const tenant = await covey.tenant(modelConfig(model));
  const command = "printf '€%03000000d' 0 | tr 0 '\\001'; echo end";
  model.script = (call) => (call.used.length ? say() : use(["exec", { command }]));
  const { runId } = await tenant.post("/v1/tasks", { task: "Dig." });
  const result = await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).result);
  expect(result.slice(-80)).toContain(`[Cut at ${limits.wholeResultChars} of`);
});

test("secrets that are too large together are refused, and the others stay", async () => {
  const value = "v".repeat(limits.secretChars);
  const fitting = Math.floor(limits.tenantSecretsBytes / (1.34 * value.length));
  const secrets = Object.fromEntries(Array.from({ length: fitting }, (_, n) => [`S${n}`, value]));
  const tenant = await covey.tenant({}, { secrets });
  const refusal = { status: 409, message: expect.stringContaining("bytes together") };
  await expect(tenant.put("/v1/secrets/MORE", { value })).rejects.toMatchObject(refusal);
  expect(await tenant.list("/v1/secrets")).toHaveLength(fitting);
});
