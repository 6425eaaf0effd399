import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { gate, say, startCovey, startModel, until, use, YIELD } from "../support/index.ts";
import { helpers, obey, pricedConfig } from "./support.ts";

const model = await startModel(obey);
const config = pricedConfig(model, { approvals: { tools: ["edit"] } });
const covey = await startCovey({ config });
const { run, start, ended, when, rerun } = helpers(covey);
const asked = (text) => model.calls.filter((call) => call.heard.includes(text)).length;
beforeEach(() => {
  model.script = obey;
});
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

test("a script runs more agents than a parent may have, and its task shows their progress and its value", async () => {
  const task = await run(
    `phase("Ask");
    const settled = await Promise.allSettled(args.map((word) => agents.run(word, { label: word, fastMode: "auto" })));
    phase("Sum up");
    log("asked", settled.length);
    const typed = await agents.run('echo {"n":1}', { schema: { type: "object", required: ["n"] } });
    const { name, status, runId } = settled.at(-1).reason;
    return { said: settled.slice(0, -1).map((it) => it.value).join(""), typed, name, status, runId };`,
    { args: [..."abcdefghi"].map((letter) => `echo ${letter}`).concat("refuse"), concurrency: 3, metadata: { n: 7 } },
  );
  const { runId: failedId, ...value } = task.value;
  expect(value).toEqual({ said: "abcdefghi", typed: { n: 1 }, name: "SwarmAgentError", status: "failed" });
  expect(task).toMatchObject({ outcome: "success", runtime: "workflow", depth: 0, metadata: { n: 7 } });
  expect(task.progress).toMatchObject({
    ...{ phase: "Sum up", queued: 0, running: 0, succeeded: 10, failed: 1, usage: { input: 10_000 } },
    phases: [
      { title: "Ask", succeeded: 9, failed: 1 },
      { title: "Sum up", succeeded: 1 },
    ],
    failures: [{ runId: failedId, label: "refuse", error: expect.stringContaining("will not") }],
    log: [expect.stringContaining("`fastMode` is not supported"), "asked 10"],
  });
  expect(model.mostOpen).toBeLessThanOrEqual(3);
  const agents = await covey.list("/v1/tasks", { parentRunId: task.runId });
  expect(agents.map(({ depth }) => depth)).toEqual(Array(11).fill(1));
  expect(agents[0].value).toEqual({ n: 1 });
  expect(await covey.list("/v1/tasks", { metadata: "n=7" })).toMatchObject([{ runId: task.runId, value: task.value }]);
  expect(await covey.list("/v1/tasks", { metadata: "n=8" })).toEqual([]);
});

test("after a crash it goes on with the same race, time and random numbers, and no agent runs again", async () => {
  const slow = gate();
  model.script = (call) => (call.heard.includes("tortoise") ? say(slow.opened, "tortoise") : obey(call));
  const runId = await start(`
    const both = [agents.run("tortoise"), agents.run("echo hare")];
    const before = [await Promise.race(both), Math.random(), Date.now()].join();
    log(before);
    await Promise.all(both);
    return { before, event: await waitFor("go"), early: await waitFor("early") };`);
  const { progress } = await when(runId, (task) => task.progress?.log.length);
  await covey.post(`/v1/workflows/${runId}/events/early`, [1]);
  slow.open();
  await when(runId, ({ waitingOn }) => waitingOn === "event");
  expect((await covey.get(`/v1/tasks/${runId}/why`)).why).toContain("waits for an event");
  await covey.restart();
  await covey.post(`/v1/workflows/${runId}/events/go`, { ok: true });
  expect((await ended(runId)).value).toEqual({ before: progress.log[0], event: { ok: true }, early: [1] });
  expect(progress.log[0]).toMatch(/^hare,0\.\d+,\d{13}$/);
  expect([asked("tortoise"), asked("hare")]).toEqual([1, 1]);
  await expect(covey.post(`/v1/workflows/${runId}/events/go`)).rejects.toMatchObject({ status: 409 });
});

test("sleeps and waits end in time, and the loser of a race is stopped", async () => {
  const task = await run(`
    const sinceMs = Date.now();
    const late = await waitFor("never", { timeoutMs: 20 }).catch((error) => error.name);
    const first = await Promise.race([agents.run("hang"), sleep(30).then(() => "woke")]);
    return [late, first, Date.now() - sinceMs >= 50];`);
  expect(task.value).toEqual(["TimeoutError", "woke", true]);
  await until(async () => (await covey.list("/v1/tasks", { parentRunId: task.runId }))[0].outcome === "killed");
  expect(await run(`await waitFor("never")`, { timeoutSeconds: 0.05 })).toMatchObject({ outcome: "timeout" });
});

test("a rerun with a mended last line asks no agent again, however many reruns fail in between", async () => {
  const script = `const said = await Promise.all([1, 1, 2].map((n) => agents.run("echo mend" + n + Math.random().toFixed(n - 1).slice(1))));\n`;
  const first = await run(`${script}return sayd;`);
  expect(first).toMatchObject({ outcome: "error", lastError: "Line 2: ReferenceError: sayd is not defined" });
  const second = await rerun(first.runId, { script: "oops" });
  const third = await rerun(second.runId, { script: `${script}return [said.length, await agents.run("echo new")];` });
  expect(third).toMatchObject({ value: [3, "new"], progress: { succeeded: 4, reused: 3 } });
  expect(asked("echo mend")).toBe(3);
});

test("a script's tools are under the policy, approvals and gateway.tools", async () => {
  const runId = await start(`
    await tools.write({ path: "a.txt", content: "one" });
    const refusals = await Promise.allSettled([tools.exec({ command: "ls" }), tools.nothing(), tools.workflow({})]);
    const [, edited] = await Promise.all([
      tools.read({ path: "a.txt" }).then((file) => log(file.content)),
      tools.edit({ path: "a.txt", oldText: "one", newText: "two" }),
    ]);
    return [(await tools.read({ path: "a.txt" })).content, ...refusals.map((it) => it.reason.message)];`);
  await when(runId, ({ waitingOn, progress }) => waitingOn === "approval" && progress.log[0] === "one");
  const approval = await until(async () => (await covey.list("/v1/approvals", { state: "pending" }))[0]);
  await covey.post(`/v1/approvals/${approval.id}`, { decision: "approve" });
  expect((await ended(runId)).value).toEqual([
    "two",
    expect.stringContaining("gateway.tools denies exec"),
    "There is no tool nothing.",
    expect.stringContaining("cannot start another workflow"),
  ]);
  const invoked = await covey.invoke("workflow", { script: `await tools.exec({ command: "ls" })` }, "caller");
  expect((await ended(invoked.runId)).lastError).toContain("Line 1: ToolError: gateway.tools denies exec");
  await covey.say("caller", "/stop");
});

test("a model's workflow is announced with its value alone, and has its requester's tools and allowlist", async () => {
  const script = `const secret = await agents.run("echo " + "hidden".toUpperCase());
    const other = await agents.run("echo x", { agentId: "other" }).catch((error) => error.message);
    return [secret.length, (await tools.exec({ command: "echo ran" })).stdout, other].join("|");`;
  model.script = (call) => {
    if (call.who !== "boss") return obey(call);
    if (call.used.length === 0) return use(["workflow", { script }], YIELD);
    return say(/<child_result>\n(.*)\n<\/child_result>/s.exec(call.heard)[1]);
  };
  const tenant = await covey.tenant({
    ...config,
    agents: { ...config.agents, list: [{ id: "main" }, { id: "other" }] },
  });
  expect(await tenant.ask("WHO_boss")).toMatch(/^6\|ran\n\|The agent "other" is not in subagents.allowAgents/);
  expect(JSON.stringify(model.of("boss").at(-1).body)).not.toContain("HIDDEN");
  expect(model.calls.find((call) => call.heard.includes("HIDDEN")).offered).not.toContain("workflow");
  await tenant.configure({ ...config, tools: { deny: ["sessions_spawn"] } });
  await expect(tenant.invoke("workflow", { script })).rejects.toMatchObject({ status: 404 });
});

test("a cancel stops the agents at work, and those in the queue never start", async () => {
  const runId = await start(`await Promise.all(Array.from({ length: 5000 }, () => agents.run("hang on")))`, {
    concurrency: 2,
  });
  await until(() => asked("hang on") === 2);
  expect((await when(runId, (task) => task.progress?.running)).progress).toMatchObject({ queued: 4998, running: 2 });
  await covey.post(`/v1/tasks/${runId}/cancel`);
  expect((await ended(runId)).outcome).toBe("killed");
  await covey.expectAtRest();
  expect([asked("hang on"), model.open().length]).toEqual([2, 0]);
});

test("where a spawn needs a person's approval, so does a model's workflow", async () => {
  const script = `return agents.run("echo " + "app" + "roved")`;
  model.script = (call) => {
    if (call.who !== "asker") return obey(call);
    return call.used.length === 0 ? use(["workflow", { script }], YIELD) : say("DONE");
  };
  const tenant = await covey.tenant({ ...config, approvals: { tools: ["sessions_spawn"] } });
  await tenant.say("main", "WHO_asker");
  const approval = await until(async () => (await tenant.list("/v1/approvals", { state: "pending" }))[0]);
  expect([approval.tool, asked("echo approved")]).toEqual(["workflow", 0]);
  await tenant.post(`/v1/approvals/${approval.id}`, { decision: "approve" });
  await until(() => asked("echo approved") === 1);
  await tenant.expectAtRest();
});

test("errors, sets and maps are returned whole, no note fails a script, and calls that it left are told of", async () => {
  const { value, progress } = await run(`
    const [failed] = await Promise.allSettled([agents.run("refuse")]);
    const circle = {};
    log(circle.self = circle, "x".repeat(3e6));
    tools.write({ path: "never.txt", content: "x" });
    return [failed.reason, JSON.stringify(failed), new RangeError("own"), new Set([1]), new Map([["a", 2]])];`);
  const refused = expect.stringContaining("will not");
  const own = { name: "RangeError", message: "own" };
  expect(value).toMatchObject([{ name: "SwarmAgentError", message: refused }, refused, own, [1], { a: 2 }]);
  expect(progress.log).toEqual([expect.stringContaining("xxx"), expect.stringContaining("before 1 of its calls")]);
});

test("an agent that a script waits for alone has all of the budget", async () => {
  model.script = ({ used }) =>
    used.length < 6
      ? { ...use(["read", { path: `${used.length}.txt` }]), usage: { input: 0, output: 1000 } }
      : say("all");
  const script = `return agents.run("WHO_alone", { tools: { allow: ["read"] } })`;
  expect(await run(script, { budget: { tokens: 12_000 } })).toMatchObject({ value: "all" });
  expect(model.of("alone")).toHaveLength(7);
});

test("large tool calls are divided between steps", async () => {
  const { sessionKey } = await run(
    `await Promise.allSettled([1, 2, 3].map(() => tools.none({ a: "x".repeat(2.1e6) })))`,
  );
  const entries = (await (await covey.fetch(`/v1/sessions/${sessionKey}/transcript`)).text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.filter(({ role }) => role === "assistant").map(({ parts }) => parts.length)).toEqual([2, 1]);
});

test("files that a workflow is given do not expire while it waits", async () => {
  const upload = async () =>
    (await (await covey.fetch("/v1/files?name=a.txt", { method: "POST", body: "a" })).json()).id;
  const ids = [await upload(), await upload()];
  const runId = await start(`await waitFor("file"); await waitFor("go")`, { args: { invoice: ids[0] } });
  await covey.post(`/v1/workflows/${runId}/events/file`, { fileId: ids[1] });
  for (const id of ids) await until(async () => (await covey.get(`/v1/files/${id}`)).expiresAt === undefined);
  await covey.post(`/v1/workflows/${runId}/events/go`);
  expect((await ended(runId)).outcome).toBe("success");
});
