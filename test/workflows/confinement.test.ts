import { afterAll, afterEach, expect, test } from "vitest";
import { startCovey, startModel } from "../support/index.ts";
import { helpers, obey, pricedConfig } from "./support.ts";

const model = await startModel(obey);
const covey = await startCovey({ config: pricedConfig(model) });
const { run, start, ended } = helpers(covey);
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

test("a script that does not parse is refused, with its line", async () => {
  await expect(start("let a;\r\nlet b = ;")).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(/^Line 2: SyntaxError/),
  });
  await expect(start("if (true) {")).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(/^Line 1: SyntaxError/),
  });
  await expect(start("return 1", { budgets: { usd: 1 } })).rejects.toMatchObject({ status: 400 });
});

test.each([
  ["an endless loop", "await sleep(0);\ntry { while (true); } catch {}", /^Line \d: .*\(scriptSteps\)/],
  [
    "a loop of slow built-ins",
    `const text = "x".repeat(1e6);\nfor (;;) try { text.includes("y") } catch {}`,
    /^Line 2: .*\(scriptSteps\)/,
  ],
  [
    "a memory bomb",
    "const all = [];\nfor (let n = 0; n < 200; n++) try { all.push(new Uint8Array(1e6)) } catch {}",
    /^Line 2: .*\(scriptMemoryBytes\)/,
  ],
  ["a loop in which promises swallow the interrupt", "for (;;) new Promise(() => { for (;;); });", /\(scriptSteps\)/],
  ["endless recursion", "const f = () => f() + 1;\nf()", /^Line 1: RangeError/],
  ["a huge return value", `return "x".repeat(3e6)`, /\(workflowValueChars\)/],
  ["a promise that never settles", "await new Promise(() => {})", /nothing can settle/],
  ["a bad sleep", `\nawait sleep("soon")`, /^Line 2: TypeError: ms: /],
  [
    "a bad option",
    `\n\nawait agents.run("echo", { thinking: "loud" })`,
    /^Line 3: Error: Bad arguments for agents.run. thinking/,
  ],
  ["a misspelt budget", `await agents.run("echo", { budgets: { usd: 1 } })`, /Write `budget`/],
  ["an agent's failure", `\nawait agents.run("refuse")`, /^Line 2: SwarmAgentError: .*will not/],
])("%s ends its workflow, and says why", async (_name, script, error) => {
  expect(await run(script)).toMatchObject({ outcome: "error", lastError: expect.stringMatching(error) });
});

test("a script has no way out but its globals", async () => {
  const script = `return [typeof fetch, typeof process, typeof require, await import("node:fs").catch(() => "refused")]`;
  expect((await run(script)).value).toEqual(["undefined", "undefined", "undefined", "refused"]);
});

test("a runaway fan-out ends before any agent starts, naming the key's quota or the model's setting", async () => {
  const script = `for (;;) agents.run("echo runaway").catch(() => {})`;
  const tenant = await covey.tenant(pricedConfig(model));
  await covey.admin.put(`/admin/tenants/${tenant.id}`, { quotas: { workflowAgents: 300 } });
  const posted = await helpers(tenant).run(script);
  expect(posted.lastError).toBe(
    "Line 1: The script asked for more than 300 agents (the operator's quota workflowAgents).",
  );
  const items = Array.from({ length: 301 }, (_, id) => ({ id, task: "echo runaway" }));
  await expect(tenant.post("/v1/batches", { items })).rejects.toMatchObject({
    message: expect.stringMatching(/at most 300 items/),
  });
  const { runId } = await covey.invoke("workflow", { script }, "agent:main:mcp");
  expect((await ended(runId)).lastError).toContain("more than 200 agents (tools.swarm.maxTotalPerGroup)");
  expect(model.calls.filter((call) => call.heard.includes("runaway"))).toEqual([]);
});

test("progress keeps the latest phases and lines, cut to size", async () => {
  const { progress } = await run(`for (let n = 1; n <= 25; n++) { phase("p" + n); log(n, "x".repeat(999)); }`);
  expect([progress.phases.length, progress.phases[0].title]).toEqual([20, "p6"]);
  expect(progress.log.map((line) => line.length)).toEqual(Array(10).fill(300));
});

test("an event, a name, metadata and retries over their limits are refused", async () => {
  const runId = await start(`return (await waitFor("go")).length`);
  const post = (name, body) => covey.post(`/v1/workflows/${runId}/events/${name}`, body);
  await expect(post("go", "x".repeat(1_000_000))).rejects.toMatchObject({ status: 413 });
  await expect(post("n".repeat(201), 1)).rejects.toMatchObject({ status: 400 });
  await post("go", "x".repeat(999_998));
  expect((await ended(runId)).value).toBe(999_998);
  await expect(start("1", { metadata: { text: "x".repeat(4000) } })).rejects.toMatchObject({ status: 400 });
  await expect(covey.post("/v1/batches", { items: [{ id: 1 }], retries: 11 })).rejects.toMatchObject({ status: 400 });
});

test("a long value is in its task, and not in lists", async () => {
  const task = await run(`return "x".repeat(4000)`, { label: "long" });
  expect(task.value).toHaveLength(4000);
  expect((await covey.list("/v1/tasks", { label: "long" })).map(({ value }) => value)).toEqual([undefined]);
});
