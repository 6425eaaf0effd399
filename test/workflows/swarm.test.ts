import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { gate, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { helpers, obey, pricedConfig } from "./support.ts";

const model = await startModel(obey);
const swarm = { maxConcurrent: 2, maxChildrenPerGroup: 7, maxTotalPerGroup: 8 };
const covey = await startCovey({ config: pricedConfig(model, { tools: { swarm } }) });
const collect = (task, groupId, more = {}) => covey.invoke("sessions_spawn", { task, collect: true, groupId, ...more });
beforeEach(() => {
  model.script = obey;
});
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

test("a model collects a typed result with agents_wait, and is sent no event", async () => {
  const outputSchema = { type: "object", required: ["n"] };
  model.script = (call) => {
    if (call.who === "typed") {
      const result = [{ wrong: 1 }, { n: 4 }][call.used.length];
      return result ? use(["structured_output", { result }]) : say("Recorded.");
    }
    if (call.used.length === 0) return use(spawn("WHO_typed", { collect: true, outputSchema }));
    if (call.used.length === 1) return use(["agents_wait", { ids: [JSON.parse(call.results[0]).runId, "other"] }]);
    return say(call.results[1]);
  };
  expect(JSON.parse(await covey.ask("WHO_parent", "collector"))).toMatchObject({
    completed: [{ status: "done", structured: { n: 4 }, usage: { inputTokens: 3000 } }],
    pending: [],
    errors: [{ runId: "other", error: "not_found" }],
  });
  expect(model.of("typed")[1].results[0]).toContain("does not fit its schema");
  await covey.expectAtRest();
  expect(model.of("parent")).toHaveLength(3);
});

test("a group queues above maxConcurrent, and refuses above its caps with the key's name", async () => {
  const held = gate();
  model.script = () => say(held.opened, "ok");
  const ids = [];
  for (let n = 0; n < 7; n++) ids.push((await collect("grouped", "g")).runId);
  expect((await collect("grouped", "g")).error).toContain("tools.swarm.maxChildrenPerGroup");
  await until(() => model.open().length === 2);
  expect(await covey.invoke("agents_wait", { ids, timeoutSeconds: 0.05 })).toEqual({ completed: [], pending: ids });
  held.open();
  await until(async () => (await covey.invoke("agents_wait", { ids })).completed.length === 7);
  expect(model.mostOpen).toBe(2);
  expect((await collect("grouped", "g")).status).toBe("accepted");
  expect((await collect("grouped", "g")).error).toContain("tools.swarm.maxTotalPerGroup");
  expect((await covey.invoke("agents_wait", { ids: Array(1001).fill("x") })).error).toContain("1000");
});

test("a stop kills the children at work, and those in the queue never start", async () => {
  const ids = [];
  for (let n = 0; n < 3; n++) ids.push((await collect("hang for good", "stopped")).runId);
  const waiting = covey.invoke("agents_wait", { ids: [ids[2]], timeoutSeconds: 600 });
  await until(() => model.open().length === 2);
  await covey.say("main", "/stop");
  expect((await waiting).completed).toMatchObject([{ status: "killed" }]);
  await covey.expectAtRest();
  const { completed } = await covey.invoke("agents_wait", { ids });
  expect(completed.map(({ status }) => status)).toEqual(["killed", "killed", "killed"]);
  expect(model.calls.filter((call) => call.heard.includes("for good"))).toHaveLength(2);
});

test("a script can use the same tools", async () => {
  const { value } = await helpers(covey).run(`
    const pending = new Set();
    for (const task of ["echo a", "refuse"]) pending.add((await tools.sessions_spawn({ task, collect: true })).runId);
    const statuses = [(await tools.sessions_spawn({ task: "x", collect: true, agentId: "nobody" })).status];
    while (pending.size > 0) {
      for (const { runId, status } of (await tools.agents_wait({ ids: [...pending] })).completed) {
        pending.delete(runId);
        statuses.push(status);
      }
    }
    return statuses.sort();`);
  expect(value).toEqual(["done", "error", "failed"]);
});

test("an agent's tools.swarm goes over the tenant's, and a value out of range still loads", async () => {
  const list = [{ id: "main" }, { id: "on", tools: { swarm: { enabled: true, maxConcurrent: 0 } } }];
  const tenant = await covey.tenant();
  const { warnings } = await tenant.configure(pricedConfig(model, { tools: { swarm: false }, agents: { list } }));
  expect(warnings).toMatchObject([{ path: "agents.list[1].tools.swarm.maxConcurrent" }]);
  await expect(tenant.invoke("workflow", { script: "1" })).rejects.toMatchObject({ status: 404 });
  expect((await tenant.invoke("sessions_spawn", { task: "x", collect: true })).error).toContain("tools.swarm");
  expect((await tenant.invoke("workflow", { script: "1" }, "agent:on:mcp")).status).toBe("accepted");
});
