import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { launchBrowser, openConsole } from "../console/browser.ts";
import { fail, gate, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const PATIENCE_MS = 600_000;
const model = await startModel();
const subagents = { maxSpawnDepth: 3, maxChildrenPerAgent: 20, maxConcurrent: 32 };
const covey = await startCovey({ config: modelConfig(model, { agents: { defaults: { subagents } } }) });
const browser = await launchBrowser();
afterAll(() => Promise.all([browser.close(), covey.close(), model.close()]));

test("the console shows a tree of 500 runs as it grows, and reads the steps only of those in sight", async () => {
  const mayEnd = gate();
  // 10 regions, each with 7 teams of 6: 10 + 70 + 420 runs.
  const widths = { boss: ["region", 10], region: ["team", 7], team: ["item", 6] };
  model.script = ({ who, used }) => {
    const [kind, ...path] = who.split("_");
    if (who === "item_9_6_5") return say(mayEnd.opened, "LAST");
    if (who === "item_4_2_0") return fail(400, "Bad item");
    if (kind === "item" || used.includes("sessions_yield")) return say("FINISHED");
    const [below, width] = widths[kind];
    const names = Array.from({ length: width }, (_, at) => [below, ...path, at].join("_"));
    return use(...names.map((label) => spawn(`WHO_${label}`, { label })), ["sessions_yield", { until: "all" }]);
  };
  const { page, signIn, type, row, region, faults } = await openConsole(browser, covey);
  page.setDefaultTimeout(PATIENCE_MS);
  const stepsRead = new Set();
  page.on("request", (request) => request.url().includes("/steps") && stepsRead.add(new URL(request.url()).pathname));
  const picture = (name) =>
    process.env.COVEY_TEST_PICTURES && page.screenshot({ path: `${process.env.COVEY_TEST_PICTURES}/${name}.png` });
  await signIn(covey.key);
  await type("Message", "WHO_boss");
  await region("Runs").getByText("500 sub-agents").waitFor();
  await picture("500-growing");
  expect(await page.locator("[role=treeitem]").count()).toBe(501);

  await page.getByLabel("Filter runs by state").selectOption("In trouble");
  await row("item_4_2_0", "Failed").waitFor();
  expect(await page.locator(".row .name").allTextContents()).toEqual(["main", "region_4", "team_4_2", "item_4_2_0"]);
  await page.getByLabel("Filter runs by state").selectOption("All runs");
  await row("item_9_6_5", "Thinking").waitFor();
  await row("main").press("End");
  await page.keyboard.press("Enter");
  mayEnd.open();
  await region("Transcript").getByText("LAST").waitFor();
  await row("item_9_6_5", "Done").locator(".bar .model").waitFor();
  await row("main", "Done").waitFor();
  await until(async () => (await page.locator(".row[data-tone=good]").count()) === 500, PATIENCE_MS);
  await picture("500-done");
  expect(stepsRead.size).toBeLessThan(250);
  expect(await page.locator(".roots a").count()).toBe(1);
  expect(faults).toEqual([]);
  await page.close();
  await covey.expectAtRest();
});

test("a tree over the limit shows its newest runs and the older ones that have not ended", async () => {
  model.script = ({ who }) => (who === "old" ? hang() : say("NO_REPLY"));
  const [source, tenant] = await Promise.all([covey.tenant(modelConfig(model)), covey.tenant(modelConfig(model))]);
  await tenant.invoke("sessions_spawn", { task: "t", label: "forgotten" });
  await tenant.expectAtRest();
  const old = await tenant.invoke("sessions_spawn", { task: "WHO_old", label: "old" });

  // An import is the quick way to thousands of ended runs.
  await source.invoke("sessions_spawn", { task: "t", label: "copy" }, "source");
  await source.expectAtRest();
  const lines = (await (await source.fetch("/v1/export")).text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const copy = (task) => ({
    type: "task",
    task: { ...task, runId: crypto.randomUUID(), rootSessionKey: "agent:main:main" },
  });
  const copies = lines.flatMap((line) =>
    line.type === "task" ? Array.from({ length: limits.treeRuns }, () => copy(line.task)) : line,
  );
  const body = copies.map((line) => JSON.stringify(line)).join("\n");
  expect((await tenant.fetch("/v1/import", { method: "POST", body })).status).toBe(200);
  await until(async () => (await tenant.list("/v1/tasks")).length === limits.treeRuns + 2, PATIENCE_MS);

  const { page, signIn, row, button, faults } = await openConsole(browser, covey, `#/sessions/agent:main:main`);
  await signIn(tenant.key);
  await page.getByText("Older runs are left out").waitFor();
  expect(await Promise.all(["copy", "old", "forgotten"].map((name) => row(name).count()))).toEqual([
    limits.treeRuns,
    1,
    0,
  ]);
  await row("old").click();
  await button("Stop").click();
  await row("old", "Stopped").waitFor();
  expect((await tenant.get(`/v1/tasks/${old.runId}`)).outcome).toBe("killed");
  expect(faults).toEqual([]);
  await page.close();
  await tenant.expectAtRest();
});
