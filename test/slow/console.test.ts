import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { launchBrowser, openConsole, openWindow } from "../console/browser.ts";
import { child, expectUsable, lacks, shows } from "../console/suite.ts";
import {
  delegate,
  fail,
  gate,
  hang,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
} from "../support/index.ts";
import { helpers, obey, pricedConfig } from "../workflows/support.ts";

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

test("eight windows on a busy tenant each hold one connection, and one of them can approve", async () => {
  const tenant = await covey.tenant(modelConfig(model, { approvals: { tools: ["write"] } }));
  model.script = (call) => {
    if (call.who === "boss") return delegate(call, [child("writer")], ["WRITTEN"]);
    return call.used.length > 0 ? say("WRITTEN") : use(["write", { path: "a", content: "b" }]);
  };
  await tenant.say("main", "WHO_boss");
  const { runId } = await until(async () => (await tenant.list("/v1/approvals"))[0]);
  const profile = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const windows = [];
  for (let count = 0; count < 8; count++) {
    const ui = { ...(await openWindow(profile, covey.url, `#/sessions/agent:main:main/${runId}`)), held: [] };
    ui.page.on("websocket", (socket) => ui.held.push(socket.url()));
    ui.page.on("request", (request) => request.url().includes("/events") && ui.held.push(request.url()));
    await ui.signIn(tenant.key);
    await shows(ui.region("Transcript"), "WHO_writer");
    windows.push(ui);
  }
  await windows[0].button("Approve").click();
  for (const { region } of windows)
    await Promise.all([shows(region("Chat"), "DONE"), shows(region("Transcript"), "WRITTEN")]);
  expect(windows.map(({ held }) => held.length)).toEqual(Array(8).fill(1));
  await profile.close();
  await tenant.expectAtRest();
});

test("a card keeps its totals once its turn is more than 200 entries back, and a redelivery leaves a line", async () => {
  const tenant = await covey.tenant(pricedConfig(model));
  model.script = (call) => (call.who === "boss" ? delegate(call, [child("a")], ["FOUND"], "Old answer") : say("FOUND"));
  await tenant.ask("WHO_boss", "main");
  await tenant.expectAtRest();
  const { page, signIn, row, region, button, faults } = await openConsole(browser, covey, "#/sessions/agent:main:main");
  await signIn(tenant.key);
  await row("main", "Done").waitFor();
  const before = await page.locator(".delegation header").textContent();
  model.script = () => say("Later");
  for (let count = 0; count < 105; count++) await tenant.ask(`Message ${count}`, "main");
  await page.reload();
  await row("main", "Done").waitFor();
  await lacks(region("Chat"), "Old answer");
  expect(await page.locator(".delegation header").textContent()).toBe(before);
  await button("Show earlier").click();
  await shows(region("Chat"), "Old answer");

  // A requester is tried for minutes before a result counts as undelivered, so the record is changed on its way.
  await page.routeWebSocket("**/console/socket", (socket) => {
    const field = `\\"redeliveredAt\\":${Date.now()},`;
    socket.connectToServer().onMessage((frame) => socket.send(frame.replace('\\"delivery\\":', `${field}$&`)));
  });
  await page.reload();
  await shows(region("Chat"), "a · redelivered");
  expect(faults).toEqual([]);
  await page.context().close();
});

test("a workflow shows its phases, counts, cost, time left and failures, in few rows also at 10,000 agents", async () => {
  const tenant = await covey.tenant(pricedConfig(model));
  const mayEnd = gate();
  model.script = (call) => (call.heard.includes("slowly") ? say(mayEnd.opened, "OK") : obey(call));
  const script = `phase("Sort");
    await Promise.allSettled(["echo a", "echo b", "refuse it"].map((task) => agents.run(task, { label: task })));
    phase("Sum up");
    log("Nearly there");
    return Promise.all(["echo c", "slowly"].map((task) => agents.run(task, { label: task })));`;
  const runId = await helpers(tenant).start(script, { label: "triage" });
  const { page, signIn, row, region, link, faults } = await openConsole(browser, covey, "#/tasks");
  /** The service's own frames pass through, and the test adds copies of them. */
  const relay = {};
  await page.routeWebSocket("**/console/socket", (socket) => {
    socket.connectToServer().onMessage((frame) => {
      if (frame.includes("event: ready")) Object.assign(relay, { socket, id: JSON.parse(frame).id });
      socket.send(frame);
    });
  });
  await page.reload();
  await signIn(tenant.key);
  await link("triage").click();
  for (const text of [
    "Now: Sum up",
    "2 succeeded · 1 failed",
    "3 succeeded · 1 failed · 1 running",
    "The model will not.",
    "Nearly there",
    "$0.006",
  ]) {
    await shows(region("Progress"), text);
  }
  await page.getByLabel("Status").selectOption("Failed");
  await lacks(page.getByRole("table"), "echo a");
  await shows(page.getByRole("table"), "refuse it");
  await expectUsable(page, "workflow");
  await link("Timeline and transcript").click();
  await shows(region("Runs"), "5 sub-agents · 1 running · 1 failed · 3.3k tokens · $0.006");
  await expectUsable(page, "workflow-timeline");

  const tasks = await tenant.list("/v1/tasks");
  const [workflow, agent] = ["triage", "echo a"].map((label) => tasks.find((task) => task.label === label));
  const event = (task) => `data: ${JSON.stringify({ type: "task", task })}\n\n`;
  for (let done = 100; done <= 10_000; done += 100) {
    const copies = Array.from({ length: 100 }, (_, at) => ({ ...agent, runId: `copy-${done}-${at}` }));
    const progress = { ...workflow.progress, succeeded: done - 2, endsAt: Date.now() + 3_600_000 };
    const text = [...copies.map((copy) => ({ ...copy, state: "queued" })), ...copies, { ...workflow, progress }]
      .map(event)
      .join("");
    relay.socket.send(JSON.stringify({ id: relay.id, text }));
  }
  await shows(region("Runs"), "10,000 sub-agents");
  await shows(region("Progress"), /about (59m|1h).* left/);
  expect(await page.getByRole("treeitem").count()).toBeLessThan(60);
  await row("refuse it", "Failed").waitFor();
  mayEnd.open();
  await row("triage", "Done").waitFor();
  expect([faults, (await helpers(tenant).task(runId)).value]).toEqual([[], ["c", "OK"]]);
  await page.context().close();
});
