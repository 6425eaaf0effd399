import { readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { child, expectUsable, lacks, shows, startSuite } from "../console/suite.ts";
import { delegate, fail, hang, httpHelpers, makeFolder, removeFolder, say, until, use } from "../support/index.ts";
import { SERVE_KEYS, spawnServe } from "../support/serve.ts";

const stateFolder = makeFolder();
afterAll(() => removeFolder(stateFolder));
const { model, config, covey, visit } = await startSuite(() => spawnServe({ stateFolder }));

async function enter(place, key) {
  const ui = await visit(place);
  await ui.signIn(key);
  const main = ui.page.locator("main");
  return {
    ...ui,
    main,
    /** Fills a form's fields by their labels, and sends it with the keyboard. */
    async submit(name, values) {
      const form = ui.page.getByRole("form", { name, exact: true });
      for (const [label, value] of Object.entries(values)) {
        const input = form.getByLabel(label, { exact: true });
        await ((await input.evaluate((it) => it.tagName)) === "SELECT" ? input.selectOption(value) : input.fill(value));
      }
      await form.locator("[type=submit]").press("Enter");
    },
    async confirm(name, typed) {
      await ui.button(name).press("Enter");
      const dialog = ui.page.getByRole("dialog");
      if (typed) await dialog.getByRole("textbox").fill(typed);
      await dialog.locator("[type=submit]").press("Enter");
    },
    line: (text) => main.getByRole("row").filter({ hasText: text }).first(),
  };
}

test("with only a browser, an operator makes a tenant, which gets a delegated answer, schedules a job and reads its audit log", async () => {
  model.script = (call) => {
    if (call.heard.includes("quail"))
      return model.calls.length === 1 ? fail(401, "Bad key") : use(["echo", { word: "quail" }]);
    if (call.who === "river") return say("DANUBE");
    return call.heard.includes("Count") ? say("Seven") : delegate(call, [child("river")], ["DANUBE"], "The Danube.");
  };
  const { page, main, link, button, field, submit, signIn, row, region, line } = await enter(
    "",
    SERVE_KEYS.COVEY_ADMIN_KEY,
  );
  await shows(main, "There is no tenant yet");
  await submit("Make a tenant", { Id: " Acme ", "Private addresses": "Allowed", Jurisdiction: "eu" });
  await shows(main.locator(".failed"), /jurisdiction/i);
  await submit("Make a tenant", { Jurisdiction: "Anywhere" });
  const key = await field("The new key").inputValue();
  await button("Sign out").click();
  await signIn(key);

  await link("Connect a model").click();
  await submit("1. Connect a model", {
    Provider: "own",
    Address: model.url,
    Model: "m",
    "API key": "sk-wrong-key-0123",
  });
  await shows(main, /failed its check.*Bad key/);
  await shows(main, "demo/scripted");
  await submit("1. Connect a model", { "API key": ' "sk-right-key-0123" ' });
  await shows(main, "own/m works");
  await expectUsable(page, "first-run");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain("sk-");
  await button("Ask").click();
  await Promise.all([shows(region("Chat"), "The Danube."), row("river", "Done").waitFor()]);

  await link("Schedules").click();
  await submit("Schedule a job", { Name: "Nightly", Expression: "every night", Task: "Count the birds" });
  await shows(main.locator(".failed"), "schedule");
  await submit("Schedule a job", { Expression: "0 3 1 7 *" });
  await button("Run now: Nightly").click();
  await shows(line("Nightly"), "Done");
  await expectUsable(page, "schedules");

  await link("Settings").click();
  await link("Audit log").click();
  for (const action of ["secret.set", "config.stored", "job.created", "job.started"])
    await shows(line(action), "first");
  await shows(line("tenant.created"), "operator");
  await expectUsable(page, "audit");
  await main.getByLabel("Action").fill("job");
  await lacks(main.getByRole("table"), "secret.set");
  await shows(main.getByRole("table"), "job.created");
  expect(await main.textContent()).not.toContain("sk-right");
});

test("the config shows its errors at their lines, keeps a draft, notices another's change, and is compared and restored", async () => {
  const tenant = await covey.tenant({ agents: { defaults: { subagents: { maxConcurrent: 2 } } } });
  const { page, main, field, button, link, region, confirm } = await enter("#/config", tenant.key);
  const text = (value) =>
    `{\n  // A comment\n  agents: { defaults: { subagents: {\n    maxConcurrent: ${value} } } } }`;
  const concurrent = async () => (await tenant.get("/v1/config")).config.agents.defaults.subagents.maxConcurrent;
  await field("The config").fill(text('"many"'));
  await button("Save").click();
  await button("Line 4").click();
  expect(await field("The config").evaluate((it) => it.value.slice(it.selectionStart, it.selectionEnd))).toContain(
    "many",
  );
  await expectUsable(page, "config");
  await link("Keys").click();
  await page.goBack();
  expect(await field("The config").inputValue()).toBe(text('"many"'));

  await tenant.configure({ agents: { defaults: { subagents: { maxConcurrent: 3 } } } });
  await field("The config").fill(text(4));
  await button("Save").click();
  await shows(main, "The config is at version 2, not 1");
  expect(await concurrent()).toBe(3);
  await button("Keep mine").click();
  await button("Save").click();
  await shows(main, "Stored as version 3");
  await button("Compare version 1").click();
  await shows(region("Changes").locator("del"), '"maxConcurrent": 2');
  await shows(region("Changes").locator("ins"), '"maxConcurrent": 4');
  await expectUsable(page, "config-diff");
  await confirm("Restore version 1");
  await shows(region("Editor"), "Version 4");
  expect(await concurrent()).toBe(2);
});

test("secrets, keys and runners are made and removed", async () => {
  const tenant = await covey.tenant(config);
  const { page, main, link, field, button, submit, confirm, line } = await enter("#/secrets", tenant.key);
  await submit("Set a secret", { Name: "1st", Value: "hush-hush-hush" });
  await shows(main, "does not start with a digit");
  await submit("Set a secret", { Name: "FIRST" });
  await line("FIRST").waitFor();
  await expectUsable(page, "secrets");
  await button("Delete FIRST").click();
  await expectUsable(page, "dialog");
  await page.keyboard.press("Escape");
  expect((await tenant.list("/v1/secrets")).map(({ name }) => name)).toContain("FIRST");
  await confirm("Delete FIRST");
  await line("FIRST").waitFor({ state: "detached" });

  await link("Keys").click();
  await submit("Make a key", { Name: "Ann", Scope: "read" });
  const ann = httpHelpers(covey.url, await field("The new key").inputValue());
  expect(await ann.get("/v1/me")).toMatchObject({ tenant: tenant.id, scope: "read" });
  await line("Ann").waitFor();
  await expectUsable(page, "keys");
  await confirm("Revoke Ann");
  await until(async () => (await ann.fetch("/v1/me")).status === 401);

  await link("Runners").click();
  await submit("Add a runner", { Name: "build" });
  await shows(line("build"), "Not connected");
  await shows(main, "covey runner --name build");
  await expectUsable(page, "runners");
});

test("files are uploaded, edited with their line ends, downloaded and deleted", async () => {
  const tenant = await covey.tenant(config);
  const { page, main, link, button, field, submit, confirm, line } = await enter("#/files", tenant.key);
  const [name, binary] = ["Café #1?.md", Buffer.from([0, 255, 254, 1])];
  const stored = async (path) =>
    Buffer.from(await (await tenant.fetch(`/v1/agents/main/files/${encodeURIComponent(path)}`)).arrayBuffer());
  await main.getByLabel("Upload").setInputFiles([
    { name, mimeType: "text/markdown", buffer: Buffer.from("\uFEFFone\r\ntwo\r\n") },
    { name: "data.bin", mimeType: "application/octet-stream", buffer: binary },
  ]);
  await shows(main, "Uploaded 2 files");
  await expectUsable(page, "files");
  const [download] = await Promise.all([page.waitForEvent("download"), button("Download data.bin").click()]);
  expect(readFileSync(await download.path())).toEqual(binary);
  await confirm("Delete data.bin");
  await line("data.bin").waitFor({ state: "detached" });

  await link(name).click();
  await field("Text").press("Control+End");
  await page.keyboard.type("three");
  await button("Save").click();
  await shows(main, "Saved.");
  expect(String(await stored(name))).toBe("\uFEFFone\r\ntwo\r\nthree");
  await expectUsable(page, "file");
  await link("All files of main").click();
  await submit("Write a file", { Path: "notes/new.md" });
  await field("Text").fill("Mine");
  await tenant.fetch("/v1/agents/main/files/notes/new.md", { method: "PUT", body: "Theirs" });
  await button("Save").click();
  await shows(main, "has changed since you opened it");
  await button("Save").click();
  await shows(main, "Saved.");
  expect(String(await stored("notes/new.md"))).toBe("Mine");
});

test("a channel is added and set up, and a stranger is let in and removed", async () => {
  const chat = await SERVERS.webhook();
  onTestFinished(() => chat.close());
  const tenant = await covey.tenant(config);
  const { page, button, submit, confirm, region, line } = await enter("#/channels", tenant.key);
  const { secret, url } = channelsConfig(chat).webhook;
  await submit("Add a channel", { Channel: "webhook", "Signing secret": secret, "Address for answers": url });
  await button("Set up webhook default").click();
  await shows(region("Set-up"), `/channels/${tenant.id}/webhook`);
  expect(JSON.stringify(await tenant.get("/v1/config"))).not.toContain(secret);
  await write(tenant, chat, { text: "hello", direct: true, from: "visitor" });
  const [{ senderName, senderId }] = await until(() => tenant.list("/v1/pairing").then((all) => all.length && all));
  await line(senderId).waitFor();
  await expectUsable(page, "channels");
  await button(`Approve ${senderName ?? senderId}`).click();
  await shows(line(senderId), "Approved");
  await confirm(`Remove ${senderName ?? senderId}`);
  await until(async () => (await tenant.list("/v1/pairing")).length === 0);
});

test("tasks are searched, filtered and stopped, and a job is changed, paused and removed", async () => {
  model.script = ({ who }) =>
    who === "slow" ? hang() : who === "bad" ? fail(400, "Unwell") : say("A **fine** result");
  const tenant = await covey.tenant(config);
  for (const label of ["good", "bad", "slow"]) await tenant.post("/v1/tasks", { task: `WHO_${label}`, label });
  const job = await tenant.post("/v1/cron", {
    name: "Daily",
    schedule: { everyMs: 86_400_000 },
    payload: { message: "WHO_job", model: "mock/m" },
  });
  const { page, main, link, button, region, submit, confirm, line } = await enter("#/tasks", tenant.key);
  const names = () => expect.poll(() => main.locator("td a").allTextContents(), { timeout: 60_000 });
  await names().toEqual(["slow", "bad", "good"]);
  await expectUsable(page, "tasks");
  await main.getByLabel("Status").selectOption("Failed");
  await names().toEqual(["bad"]);
  await main.getByLabel("Status").selectOption("All");
  await main.getByLabel("Search tasks").fill("SLO");
  await names().toEqual(["slow"]);
  await link("slow").click();
  await button("Stop").click();
  await shows(region("Task"), "Stopped");
  await link("All tasks").click();
  await main.getByLabel("Search tasks").fill("good");
  await link("good").click();
  await shows(region("Result"), "A fine result");
  await expectUsable(page, "task");

  await link("Schedules").click();
  await button("Run now: Daily").click();
  await link("Daily").click();
  await submit("Change the job", { Task: "WHO_changed" });
  await shows(main, "Saved.");
  expect(await tenant.get(`/v1/cron/${job.id}`)).toMatchObject({
    schedule: job.schedule,
    payload: { message: "WHO_changed", model: "mock/m" },
  });
  await shows(line("fine"), "Done");
  await expectUsable(page, "job");
  await line("fine").getByRole("link").click();
  await shows(region("Transcript"), "WHO_job");
  await link("Schedules").click();
  await button("Pause Daily").click();
  await shows(line("Daily"), "Paused");
  await confirm("Remove Daily");
  await shows(main, "No job is scheduled");
});

test("each key is shown only what it may do, and the console asks for nothing more", async () => {
  const tenant = await covey.tenant(config);
  await tenant.post("/v1/cron", { name: "Daily", schedule: { everyMs: 86_400_000 }, payload: { message: "Hello" } });
  await tenant.fetch("/v1/agents/main/files/a.md", { method: "PUT", body: "a" });
  const looking = ["Needs you", "Tasks", "Schedules", "Files", "Usage"];
  const offers = {
    read: { pages: looking, schedules: [] },
    write: { pages: ["New chat", ...looking], schedules: ["Run now", "Pause", "Remove", "Schedule"] },
  };
  for (const [scope, { pages, schedules }] of Object.entries(offers)) {
    const { page, main, link, faults } = await enter("", (await tenant.post("/v1/keys", { scope })).key);
    page.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
    expect(await page.locator(".pages a").allTextContents()).toEqual(pages);
    await expectUsable(page, `start-${scope}`);
    await link("Schedules").click();
    await link("Daily").waitFor();
    expect(await page.locator(".page button").allTextContents()).toEqual(schedules);
    await link("Files").click();
    await link("a.md").waitFor();
    expect(await page.locator(".page :is(button, [type=file])").allTextContents()).toEqual(["Download"]);
    for (const place of ["config", "tenants"]) {
      await page.goto(`${covey.url}/console#/${place}`);
      await shows(main, place === "config" ? "the scope admin" : "the operator's key");
    }
  }
});

test("the operator sees spend and stuck work, changes quotas, and suspends and deletes a tenant", async () => {
  model.script = ({ who }) => (who === "slow" ? hang() : say("Hello"));
  const tenant = covey.as(await covey.admin.post("/admin/tenants", { id: "birds", config, allowPrivateUrls: true }));
  await tenant.ask("Hello");
  await tenant.post("/v1/tasks", { task: "WHO_slow", label: "Hanging" });
  const read = () => covey.admin.get("/admin/tenants/birds");
  await expectUsable((await visit()).page, "sign-in");
  const { page, main, link, button, submit, confirm, region, line } = await enter("", SERVE_KEYS.COVEY_ADMIN_KEY);
  await page.reload();
  await shows(line("birds"), "$0.020");
  await expectUsable(page, "tenants");
  await link("Stuck work").click();
  await main.getByLabel("Minutes without progress").fill("0");
  await line("Hanging").waitFor();
  await expectUsable(page, "stuck");
  await button("Open Hanging").click();
  await page.reload();
  await shows(region("Task"), "It is in a model call");
  await link("Usage").click();
  await shows(main, "mock/m");
  await expectUsable(page, "usage");
  await link("Operator").click();

  await link("birds").click();
  const before = await read();
  await submit("Quotas and caps", {
    "Runs at once": "5",
    "Daily cap, in dollars": "2.5",
    "Monthly cap, in dollars": "40",
  });
  await shows(main, "Saved.");
  expect(await read()).toMatchObject({
    quotas: { ...before.quotas, maxConcurrent: 5 },
    dailyCapUsd: 2.5,
    monthlyCapUsd: 40,
  });
  await expectUsable(page, "tenant");
  await confirm("Suspend birds");
  await button("Resume").waitFor();
  expect((await read()).state).toBe("suspended");
  await button("Resume").click();
  await confirm("Delete birds", "bird");
  await page.keyboard.press("Escape");
  expect((await read()).state).toBe("active");
  await confirm("Delete birds", "birds");
  await until(async () => (await covey.admin.fetch("/admin/tenants/birds")).status === 404);
  await shows(page.locator(".sidebar footer"), "Operator");
  await link("Audit log").click();
  await shows(line("tenant.deleted"), "birds");
  await expectUsable(page, "operator-audit");
});
