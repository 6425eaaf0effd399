import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, describe, expect, test } from "vitest";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { gate, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const scripts = {};
const model = await startModel((call) => scripts[call.who]?.(call) ?? say(`ANSWER of ${call.who}`));
const covey = await startCovey();
afterAll(() => Promise.all([covey.close(), model.close()]));

const CALLBACK_SECRET = `whsec_${btoa("a secret for the callbacks")}`;
const NIGHTLY = { expr: "0 3 29 2 *", tz: "Europe/Berlin" };
const NOW = { at: "0s" };
const WITH_TOOL = { gateway: { tools: { allow: ["cron"] } } };

const open = (config = {}) =>
  covey.tenant(modelConfig(model, { ...WITH_TOOL, ...config }), { secrets: { CALLBACK_SECRET } });
const patch = (tenant, id, json) => tenant.fetch(`/v1/cron/${id}`, { method: "PATCH", json }).then((it) => it.json());
const stateOf = async (tenant, id) => (await tenant.get(`/v1/cron/${id}`)).state;
const lastRun = (tenant, id) => until(async () => (await stateOf(tenant, id)).lastRun);
const noJobs = (tenant) => until(async () => (await tenant.list("/v1/cron")).length === 0);
const add = (tenant, job, sessionKey) => tenant.invoke("cron", { action: "add", job }, sessionKey);

/** A script that makes one job, and then passes on whatever it is told. */
const scheduling = (job) => (call) =>
  call.used.length === 0
    ? use(["cron", { action: "add", job }])
    : say(`TOLD ${/ANSWER of \w+|stretch/.exec(call.last)}`);

async function openChat(onTestFinished, settings = {}) {
  const server = await SERVERS.webhook();
  const tenant = await open({ channels: channelsConfig(server, settings) });
  onTestFinished(() => tenant.expectAtRest().finally(server.close));
  return { server, tenant };
}

describe.concurrent("over the API", () => {
  test("a job runs at its time as a task, with a typed result and a signed callback, and is then gone", async () => {
    const tenant = await open();
    const received = [];
    const server = createServer(async (request, response) => {
      received.push(new Webhook(CALLBACK_SECRET).verify(await text(request), request.headers));
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    scripts.typed = () => say('{"count": 3}');
    const outputSchema = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };
    const job = await tenant.post("/v1/cron", {
      name: "review",
      schedule: { at: "1s" },
      payload: { message: "WHO_typed", outputSchema, budget: { tokens: 100_000 }, toolsAllow: ["read"] },
      callbackUrl: `http://127.0.0.1:${server.address().port}/done`,
    });
    await noJobs(tenant);
    await tenant.expectAtRest();
    server.close();

    const data = { label: "review", requesterSessionKey: `cron:${job.id}`, outcome: "success", value: { count: 3 } };
    expect(received).toMatchObject([{ type: "task.ended", data }]);
    expect(received[0].data.createdAt).toBeGreaterThanOrEqual(job.state.nextRunAtMs);
    expect(model.of("typed")[0].offered.filter((name) => name !== "read_more")).toEqual(["read"]);
  });

  test("a run by hand has an id that resolves, keeps to the budget, and leaves the schedule alone", async () => {
    const tenant = await open();
    const job = await tenant.put("/v1/cron/poor", {
      schedule: NIGHTLY,
      payload: { message: "x", budget: { tokens: 9 } },
    });
    const run = () => tenant.fetch("/v1/cron/poor/run", { method: "POST", headers: { "idempotency-key": "k" } });
    const { runId } = await (await run()).json();
    expect(await tenant.get(`/v1/tasks/${runId}`)).toMatchObject({ runId, rootRunId: runId });
    expect(await lastRun(tenant, "poor")).toMatchObject({ outcome: "error", error: expect.stringContaining("budget") });

    expect((await (await run()).json()).runId).toBe(runId);
    expect(await tenant.list("/v1/cron/poor/runs")).toHaveLength(1);
    expect(await stateOf(tenant, "poor")).toMatchObject({ nextRunAtMs: job.state.nextRunAtMs, consecutiveErrors: 1 });
    await tenant.expectAtRest();
  });

  test("the times that pass during a run become one run after it", async () => {
    const tenant = await open();
    const held = gate();
    scripts.slow = () => (model.of("slow").length === 1 ? say(held.opened, "late") : hang());
    await tenant.put("/v1/cron/slow", { schedule: { everyMs: 1000 }, payload: { message: "WHO_slow" } });
    await until(() => model.of("slow").length);
    const { nextRunAtMs } = await stateOf(tenant, "slow");
    await until(() => Date.now() > nextRunAtMs + 1100);
    await expect(tenant.post("/v1/cron/slow/run")).rejects.toMatchObject({ type: "job_running" });
    expect(model.of("slow")).toHaveLength(1);
    held.open();
    await until(() => model.of("slow").length === 2);

    const { running, nextRunAtMs: third } = await stateOf(tenant, "slow");
    expect([running.dueAtMs, third > running.startedAtMs - 50]).toEqual([nextRunAtMs, true]);
    await tenant.delete("/v1/cron/slow");
    await tenant.post(`/v1/tasks/${running.runId}/cancel`);
    await tenant.expectAtRest();
    expect(await tenant.list("/v1/tasks")).toHaveLength(2);
  });

  test.for(["a suspension", "cron.enabled"])("%s pauses jobs, and a missed time then runs once", async (cause) => {
    const tenant = await open();
    const pause = (paused) =>
      cause === "a suspension"
        ? tenant.admin.post(`/admin/tenants/${tenant.id}/${paused ? "suspend" : "resume"}`)
        : tenant.configure(modelConfig(model, { cron: { enabled: !paused } }));
    const { state } = await tenant.put("/v1/cron/p", { schedule: { at: "3s" }, payload: { message: "x" } });
    await pause(true);
    await until(() => Date.now() > state.nextRunAtMs + 500);
    expect(await stateOf(tenant, "p")).toEqual(state);
    await pause(false);
    await noJobs(tenant);
    await tenant.expectAtRest();
    expect(await tenant.list("/v1/tasks")).toMatchObject([{ outcome: "success" }]);
  });

  test("a job that keeps failing slows down, and says why", async () => {
    const tenant = await open({ agents: { list: [{ id: "main" }, { id: "ops" }] } });
    await tenant.put("/v1/cron/f", { schedule: { everyMs: 1000 }, agentId: "ops", payload: { message: "x" } });
    await tenant.configure(modelConfig(model));
    const state = await until(() => stateOf(tenant, "f").then((it) => it.consecutiveErrors === 2 && it));
    expect(state.lastRun.error).toContain("ops");
    expect(state.nextRunAtMs).toBeGreaterThanOrEqual(state.lastRun.endedAtMs + cronLimits.cronBackoffMs);
    expect(await patch(tenant, "f", { enabled: false })).toMatchObject({ enabled: false });
  });

  test("a change touches only what it names, and a declaration can be repeated", async () => {
    const tenant = await open();
    const job = { schedule: { everyMs: 3_600_000 }, wakeMode: "now", payload: { message: "x", model: "mock/other" } };
    const first = await tenant.put("/v1/cron/d", job);
    expect((await tenant.put("/v1/cron/d", job)).state).toEqual(first.state);
    const changed = await patch(tenant, "d", { payload: { model: null, thinking: "low", message: "", text: "y" } });
    expect([changed.payload, changed.state]).toEqual([
      { kind: "agentTurn", message: "y", thinking: "low" },
      first.state,
    ]);
    expect((await patch(tenant, "d", { enabled: false })).state.nextRunAtMs).toBeUndefined();
    expect((await patch(tenant, "d", { enabled: true })).state).toEqual(first.state);

    const post = () => tenant.fetch("/v1/cron", { json: job, headers: { "idempotency-key": "k" } });
    await Promise.all([post(), post()]);
    expect(await tenant.list("/v1/cron", { limit: 1 })).toHaveLength(2);
    expect(await tenant.list("/v1/sessions")).toEqual([]);
  });

  test("what would fail at night is refused now", async () => {
    const tenant = await covey.tenant(modelConfig(model));
    const refusals = [
      [{ schedule: { expr: "0 3 * * *", timezone: "Europe/Berlin" } }, "timezone"],
      [{ agentId: "nobody" }, "nobody"],
      [{ payload: {} }, "give `message`"],
      [{ payload: { message: "x", model: "no/such" } }, 'no model "no/such"'],
      [{ payload: { message: "x", outputSchema: { $ref: "#/nowhere" } } }, "outputSchema"],
      [{ payload: { message: "x".repeat(cronLimits.cronJobChars) } }, `at most ${cronLimits.cronJobChars}`],
      [{ payload: { text: "x", budget: { tokens: 5 } } }, "budget needs an agentTurn"],
      [{ payload: { text: "x" }, sessionTarget: "session:agent:main:subagent:1" }, "no session"],
      [{ delivery: { channel: "slack", to: "C1" } }, "slack"],
      [{ delivery: { mode: "webhook", to: "nowhere" } }, "http or https URL"],
      [{ callbackUrl: `${covey.url}/health` }, "CALLBACK_SECRET"],
    ];
    for (const [fields, message] of refusals) {
      const job = { schedule: NIGHTLY, payload: { message: "x" }, ...fields };
      await expect(tenant.post("/v1/cron", job)).rejects.toThrow(message);
    }
    expect([await tenant.list("/v1/cron"), await tenant.list("/v1/tasks")]).toEqual([[], []]);
  });

  test("a job for a harness is refused with a list of tools, which Covey could not hold it to", async () => {
    const tenant = await open({ acp: { backends: { laptop: { url: covey.url.replace("http", "ws") } } } });
    const put = (more) =>
      tenant.put("/v1/cron/h", {
        schedule: NIGHTLY,
        agentId: "coder",
        payload: { message: "x", runtime: "acp", ...more },
      });
    await expect(put({ toolsAllow: ["read"] })).rejects.toThrow("cannot hold an ACP harness");
    expect(await put({ model: "maker/big" })).toMatchObject({ id: "h" });
  });

  test("jobs travel in an export with their makers' rights, up to the limit", async () => {
    const [source, target] = [await open(), await open()];
    await source.put("/v1/cron/a", { schedule: NIGHTLY, payload: { message: "x", outputSchema: { const: null } } });
    await add(source, { schedule: NIGHTLY, payload: { text: "y" } });
    const exported = await (await source.fetch("/v1/export")).text();
    const send = (body) => target.fetch("/v1/import", { method: "POST", body });
    const records = (lines) => lines.split("\n").filter((line) => line.startsWith('{"type":"record","name":"cron"'));
    await send(exported);
    await send(exported);
    const again = records(await (await target.fetch("/v1/export")).text());
    expect(again.map(JSON.parse)).toEqual(records(exported).map(JSON.parse));
    expect(again.join()).toContain('"maker":{"sessionKey":"agent:main:main"');

    const line = again.find((it) => it.includes('"id":"a"'));
    const many = Array.from({ length: cronLimits.cronJobs - 2 }, (_, n) => line.replace('"id":"a"', `"id":"a${n}"`));
    expect((await send([exported.split("\n")[0], ...many, '{"type":"end"}'].join("\n"))).status).toBe(200);
    const more = target.post("/v1/cron", { schedule: NIGHTLY, payload: { message: "x" } });
    await expect(more).rejects.toMatchObject({ type: "too_many_jobs" });
  });

  test("a result goes to the chat that the job names", async ({ onTestFinished }) => {
    const { server, tenant } = await openChat(onTestFinished);
    const delivery = { mode: "announce", channel: "webhook", to: "reports" };
    await tenant.post("/v1/cron", { schedule: NOW, payload: { message: "WHO_posted" }, delivery });
    await tenant.post("/v1/cron", { schedule: NOW, payload: { text: "WHO_turn" }, delivery });
    expect(await server.shown("ANSWER of posted")).toMatchObject({ to: "reports" });
    expect(await server.shown("ANSWER of turn")).toMatchObject({ to: "reports" });
    await noJobs(tenant);
  });
});

describe.concurrent("as a tool", () => {
  test("a reminder comes back in the chat that asked for it", async ({ onTestFinished }) => {
    const { server, tenant } = await openChat(onTestFinished);
    const payload = { kind: "systemEvent", text: "stretch", message: "", model: null };
    scripts.reminded = scheduling({ schedule: { kind: "at", at: "1s" }, sessionTarget: "main", payload });
    await write(tenant, server, { text: "WHO_reminded", mention: true });
    expect(await server.shown("TOLD stretch")).toMatchObject({ to: server.group });
    await noJobs(tenant);
  });

  test("a task's result is announced to its maker, and it has no tool that the chat lacks", async ({
    onTestFinished,
  }) => {
    const { server, tenant } = await openChat(onTestFinished, { tools: { deny: ["exec"] } });
    scripts.maker = scheduling({
      schedule: { at: "1s" },
      payload: { message: "WHO_made", toolsAllow: ["exec", "read"] },
    });
    await write(tenant, server, { text: "WHO_maker", mention: true });
    expect(await server.shown("TOLD ANSWER of made")).toMatchObject({ to: server.group });
    expect(model.of("maker").at(-1).last).toContain("Source: cron ");
    expect(model.of("made")[0].offered.filter((name) => name !== "read_more")).toEqual(["read"]);
  });

  test("a turn from no chat cannot shed the lists of the session's last one", async ({ onTestFinished }) => {
    const server = await SERVERS.webhook();
    onTestFinished(server.close);
    const tenant = await open({
      channels: channelsConfig(server, { tools: { deny: ["exec"] } }),
      session: { dmScope: "main" },
      agents: { list: [{ id: "main", subagents: { allowAgents: ["*"] } }, { id: "ops" }] },
    });
    const jobs = [{ payload: { text: "x" } }, { agentId: "ops", payload: { message: "WHO_shed" } }];
    scripts.chatless = (call) =>
      call.last === "go"
        ? use(...jobs.map((job) => ["cron", { action: "add", job: { ...job, schedule: NOW } }]))
        : say("OK");
    await write(tenant, server, { text: "WHO_chatless", direct: true });
    await server.shown("OK");
    await tenant.say("main", "go");
    const { offered } = await until(() => model.of("shed")[0]);
    await noJobs(tenant);
    await tenant.expectAtRest();
    expect([offered.includes("exec"), offered.includes("read")]).toEqual([false, true]);
    expect(model.of("chatless").at(-1).results[0]).toContain("under a chat's tool policy");
    expect(server.messages).toHaveLength(1);
  });

  test("another model does not bring a job tools that its maker lacked", async () => {
    const tenant = await open({ tools: { byProvider: { "mock/m": { deny: ["exec"] } } } });
    await add(tenant, { schedule: NOW, payload: { message: "WHO_capped", model: "mock/other" } });
    const { offered, body } = await until(() => model.of("capped")[0]);
    expect([body.model, offered.includes("exec"), offered.includes("read")]).toEqual(["other", false, true]);
    await tenant.expectAtRest();
  });

  test("a session cannot schedule what it may not do itself", async ({ onTestFinished }) => {
    const server = await SERVERS.webhook();
    onTestFinished(server.close);
    const main = { id: "main", subagents: { allowAgents: ["main", "ops"] } };
    const configWith = (deny) => ({
      ...WITH_TOOL,
      channels: channelsConfig(server, {}),
      agents: { list: [main, { id: "ops" }, { id: "root" }] },
      tools: { deny },
    });
    const tenant = await open(configWith(["message", "sessions_spawn"]));
    const errorOf = async (fields) =>
      (await add(tenant, { schedule: NIGHTLY, payload: { message: "x" }, ...fields })).error;
    expect(await errorOf({ agentId: "ops" })).toContain("needs the tool sessions_spawn");
    expect(await errorOf({ delivery: { channel: "webhook", to: "all" } })).toContain("needs the tool message");
    expect(await errorOf({ delivery: { mode: "webhook", to: server.url } })).toContain("over the API");
    expect(await errorOf({ sessionTarget: "session:other" })).toContain("session that made it");
    await tenant.configure(modelConfig(model, configWith([])));
    expect(await errorOf({ agentId: "root" })).toContain("allowAgents");
    expect(await errorOf({ agentId: "ops", payload: { text: "x" } })).toContain("stays with this agent");
    expect(await errorOf({ agentId: "ops" })).toBeUndefined();
    await tenant.configure(modelConfig(model, configWith(["cron"])));
    await expect(errorOf({})).rejects.toMatchObject({ status: 404 });
  });

  test("a session manages its own jobs, and sees no others", async () => {
    const tenant = await open();
    const cron = (args, sessionKey) => tenant.invoke("cron", args, sessionKey);
    await tenant.put("/v1/cron/api", { schedule: NIGHTLY, payload: { message: "x" } });
    const { id } = await add(tenant, { name: "mine", schedule: NIGHTLY, payload: { message: "WHO_mine" } });
    for (const action of ["get", "update", "remove", "run", "runs"]) {
      expect((await cron({ action, jobId: id, job: {} }, "other")).error).toContain("There is no job");
      expect((await cron({ action, jobId: "api", job: {} })).error).toContain("There is no job");
    }
    await cron({ action: "update", jobId: id, patch: { enabled: false } });
    expect((await cron({ action: "list" })).jobs).toEqual([]);
    expect((await cron({ action: "list", includeDisabled: true })).jobs).toMatchObject([{ name: "mine" }]);
    const { runId } = await cron({ action: "run", jobId: id });
    await lastRun(tenant, id);
    expect((await cron({ action: "runs", jobId: id })).runs).toMatchObject([{ runId, summary: "ANSWER of mine" }]);
    await cron({ action: "remove", jobId: id });
    expect(await tenant.list("/v1/cron")).toMatchObject([{ id: "api" }]);
    await tenant.expectAtRest();
  });

  test("a run waits for room under maxChildrenPerAgent", async () => {
    const tenant = await open({ agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } });
    scripts.blocker = () => hang();
    await tenant.invoke(...spawn("WHO_blocker"));
    const { id } = await add(tenant, { schedule: NIGHTLY, payload: { message: "WHO_patient" } });
    const { runId } = await tenant.post(`/v1/cron/${id}/run`);
    expect(await tenant.list("/v1/tasks")).toHaveLength(1);
    await tenant.invoke("subagents", { action: "kill", target: "all" });
    expect(await lastRun(tenant, id)).toMatchObject({ runId, outcome: "success" });
    await tenant.expectAtRest();
  });

  test("a stop that drops a waiting reminder ends its run", async () => {
    const tenant = await open();
    scripts.busy = () => hang();
    await tenant.say("main", "WHO_busy");
    const { id } = await add(tenant, { schedule: NIGHTLY, payload: { text: "x" } });
    await tenant.post(`/v1/cron/${id}/run`);
    await tenant.say("main", "/stop");
    expect(await lastRun(tenant, id)).toMatchObject({ outcome: "killed" });
    await tenant.expectAtRest();
  });
});

test("a crash neither loses nor doubles a run", async () => {
  const tenant = await open();
  const startMs = Date.now() + 1000;
  const ids = Array.from({ length: 8 }, (_, n) => `j${n}`);
  const jobOf = (n) => ({
    schedule: { at: new Date(startMs + n * 100).toISOString() },
    payload: { message: "WHO_crash" },
  });
  await Promise.all(ids.map((id, n) => tenant.put(`/v1/cron/${id}`, jobOf(n))));
  await until(() => model.of("crash").length);
  await covey.restart();
  await noJobs(tenant);
  await tenant.expectAtRest();
  const tasks = await tenant.list("/v1/tasks");
  expect(tasks.map((it) => `${it.requesterSessionKey} ${it.outcome}`).sort()).toEqual(
    ids.map((id) => `cron:${id} success`),
  );
});
