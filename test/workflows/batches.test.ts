import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { inline } from "../files/support.ts";
import { gate, say, startCovey, startModel, until } from "../support/index.ts";
import { helpers, obey, pricedConfig } from "./support.ts";

const model = await startModel(obey);
const covey = await startCovey({ config: pricedConfig(model) });
const { batch, results, when, ended, rerun } = helpers(covey);
const asked = (text) => model.calls.filter((call) => call.heard.includes(text)).length;
beforeEach(() => {
  model.script = obey;
});
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

test("results come by id in the items' order, a bad item spoils no other, and a rerun tries only the failed", async () => {
  const slow = gate();
  model.script = (call) => {
    if (call.heard.includes("slow")) return say(slow.opened, "last");
    return call.heard.includes("flaky") && asked("flaky") > 1 ? say("at last") : obey(call);
  };
  const items = [
    { id: "slow", task: "slow" },
    { id: 2, task: 'echo {"kind":"bug"}', outputSchema: { type: "object" } },
    { id: "flaky", task: "flaky" },
    { id: "empty", task: " " },
    { id: "stubborn", task: "refuse stubbornly" },
    { id: "lost", task: "echo", agentId: "nobody" },
    { id: "formula", task: 'echo =HYPERLINK("x"), too' },
  ];
  const { runId } = await covey.post("/v1/batches", { items, retries: 1, defaults: { model: "mock/other" } });
  await when(runId, ({ progress }) => progress?.succeeded + progress?.failed === 6);
  expect((await results(runId)).map(({ id }) => id)).toEqual(items.slice(1).map(({ id }) => id));
  slow.open();
  expect(await ended(runId)).toMatchObject({ outcome: "success", value: { succeeded: 4, failed: 3 } });
  expect(await results(runId)).toMatchObject([
    { id: "slow", outcome: "success", result: "last", usage: { input: 1000 } },
    { id: 2, value: { kind: "bug" } },
    { id: "flaky", result: "at last" },
    { id: "empty", outcome: "error", error: expect.stringContaining("task") },
    { id: "stubborn", outcome: "error", error: expect.stringContaining("will not") },
    { id: "lost", outcome: "error", error: expect.stringContaining("nobody") },
    { id: "formula" },
  ]);
  expect(model.calls.every((call) => call.body.model === "other")).toBe(true);
  const csv = await (await covey.fetch(`/v1/batches/${runId}/results?format=csv`)).text();
  expect(csv).toContain(`formula,success,"'=HYPERLINK(""x""), too",,1000,100,\r\n`);

  model.script = () => say("mended");
  const again = await rerun(runId);
  expect(again.progress).toMatchObject({ succeeded: 5, reused: 4, failed: 2 });
  expect((await results(again.runId)).map(({ result }) => result).slice(0, 5)).toEqual([
    ...["last", '{"kind":"bug"}', "at last", undefined, "mended"],
  ]);
  expect([asked("stubbornly"), asked("slow")]).toEqual([3, 1]);
});

test("two items with one id are refused", async () => {
  const items = [1, 2, "1"].map((id) => ({ id, task: "echo" }));
  await expect(covey.post("/v1/batches", { items })).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(/items\.2\.id/),
  });
});

test("one budget holds for all items, and is not lost by being split too thinly", async () => {
  const items = Array.from({ length: 40 }, (_, id) => ({ id, task: "echo budgeted" }));
  items[0].task += " long".repeat(5000);
  const task = await batch({ items, budget: { tokens: 12_000 }, defaults: { tools: { allow: ["read"] } } });
  const { succeeded, usage } = task.progress;
  expect(usage.input + usage.output).toBe(asked("budgeted") * 1100);
  expect(succeeded).toBe(asked("budgeted"));
  expect(succeeded).toBeGreaterThanOrEqual(8);
  expect(succeeded).toBeLessThanOrEqual(10);
  expect((await results(task.runId)).at(-1).error).toContain("The workflow's budget is spent");
});

test("an item's schema goes over the default one under either name, and a blank hides no default", async () => {
  const [object, array] = [{ type: "object" }, { type: "array" }];
  const items = [
    { id: 1, task: 'echo {"typed":1}', model: "" },
    { id: 2, task: 'echo ["typed"]', schema: array },
    { id: 3, task: 'echo ["typed"]', outputSchema: array },
  ];
  for (const name of ["schema", "outputSchema"]) {
    const { runId } = await batch({ items, defaults: { [name]: object, model: "mock/other" } });
    expect((await results(runId)).map(({ value }) => value)).toEqual([{ typed: 1 }, ["typed"], ["typed"]]);
  }
  const models = model.calls.filter((call) => call.heard.includes('"typed"')).map((call) => call.body.model);
  expect(models).toEqual(Array(6).fill("other"));
});

test("a batch stores an inline default file once, and one that cannot be read fails only the items that take it", async () => {
  const tenant = await covey.tenant(pricedConfig(model));
  const items = [1, 2].map((id) => ({ id, task: "echo shared" }));
  const defaults = { attachments: [{ name: "rules.txt", content: "Rules for all" }] };
  await helpers(tenant).batch({ items, defaults });
  expect(asked("Rules for all")).toBe(2);
  await tenant.expectAtRest();
  const lines = (await (await tenant.fetch("/v1/export")).text())
    .trim()
    .split("\n")
    .map((it) => JSON.parse(it));
  const [file] = lines.filter(({ type }) => type === "storedFile");
  expect(lines.find(({ record }) => record?.order).record.order.defaults.attachments).toEqual([{ fileId: file.id }]);
  expect(file.usedBy).toHaveLength(3);

  items[0].attachments = [];
  const unreadable = { attachments: [inline("encrypted.pdf")] };
  const { progress } = await helpers(tenant).batch({ items, defaults: unreadable });
  expect(progress).toMatchObject({ succeeded: 1, failures: [{ error: expect.stringContaining("is encrypted") }] });
});

test("a rerun takes new retries", async () => {
  await rerun((await batch({ items: [{ id: 1, task: "refuse always" }] })).runId, { retries: 2 });
  expect(asked("refuse always")).toBe(4);
});

test("once an end user's budget is spent, the remaining items fail without starting", async () => {
  const tenant = await covey.tenant(pricedConfig(model, { users: { dailyBudget: { tokens: 1000 } } }));
  const ann = tenant.as("ann");
  const { start, ended } = helpers(ann);
  const runId = await start(
    `await agents.run("echo spent");
    await waitFor("counted");
    return (await Promise.allSettled([1, 2, 3].map(() => agents.run("echo", { retries: 2 })))).at(-1).reason.message;`,
    { concurrency: 1 },
  );
  await until(async () => (await tenant.get("/v1/users/ann")).today.input > 0);
  await tenant.post(`/v1/workflows/${runId}/events/counted`);
  expect((await ended(runId)).value).toContain("This user's daily budget");
  await tenant.expectAtRest();
  expect(await ann.list("/v1/tasks", { parentRunId: runId })).toHaveLength(2);
});
