import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { FAMILIES } from "../../src/extensions/metrics/families.ts";
import { fail, hang, httpHelpers, modelConfig, say, startCovey, startModel, until } from "../support/index.ts";
import { startReceiver } from "../support/receiver.ts";

const promtool = (args, input = "") => {
  const { status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
  return { status, said: `${stdout}${stderr}` };
};
const lacksPromtool = promtool(["--version"]).status !== 0;
if (lacksPromtool && process.env.CI) throw new Error("These tests need promtool, and CI may not skip them.");

const replies = { slow: hang(), refused: fail(401, "No.") };
const [model, receiver] = [await startModel((call) => replies[call.who] ?? say("fine")), await startReceiver()];
const covey = await startCovey({
  env: { COVEY_METRICS_KEY: "scraper" },
  entry: join(import.meta.dirname, "watched.js"),
});
afterAll(() => Promise.all([covey.close(), model.close(), receiver.close()]));

const scraper = httpHelpers(covey.url, "scraper");
const scrape = async () => (await scraper.client.fetch("/admin/metrics")).text();
const scrapeWith = (...lines) =>
  until(async () => {
    const text = await scrape();
    expect(text.split("\n")).toEqual(expect.arrayContaining(lines));
    return text;
  });

const ODD = 'a"b\\c\nd';
const config = modelConfig(model, { monthlyBudget: { tokens: 11_000 } });
config.models.providers.mock.models.push({ id: ODD });
const acme = await covey.tenant(config, { id: "acme", secrets: { CALLBACK_SECRET: `whsec_${btoa("x".repeat(32))}` } });
receiver.status = 410;
await acme.post("/v1/tasks", { task: "hello", callbackUrl: receiver.url, model: `mock/${ODD}` });
await acme.post("/v1/tasks", { task: "WHO_refused" });
await acme.post("/v1/tasks", { task: "WHO_slow" });
const ACME = [
  'covey_tasks_unended{tenant="acme",state="running",waiting_on=""} 1',
  'covey_tasks_undelivered{tenant="acme"} 1',
  'covey_tasks_ended_total{tenant="acme",outcome="success"} 1',
  'covey_tasks_ended_total{tenant="acme",outcome="error"} 1',
  'covey_model_errors_total{tenant="acme",model="mock/m",payer="tenant"} 1',
  String.raw`covey_model_input_tokens_total{tenant="acme",model="mock/a\"b\\c\nd",payer="tenant"} 1000`,
  'covey_cap_used_ratio{tenant="acme",set_by="tenant",period="monthly",unit="tokens"} 0.1',
];

test("a scrape shows a tenant's work, and the time without progress grows, with no call to any tenant", async () => {
  const stalled = (text) => Number(/^covey_task_stalled_seconds\{tenant="acme".* (\S+)$/m.exec(text)[1]);
  const first = stalled(await scrapeWith(...ACME));
  const calls = () => covey.logs.flatMap((line) => /tenant called: (\S+)/.exec(line)?.[1] ?? []);
  const before = calls().length;
  await until(async () => stalled(await scrape()) > first);
  // This request shows that calls are logged, and that the log has caught up.
  await covey.admin.get("/admin/tenants/acme");
  await until(() => calls().includes("tenant.describe", before));
  const since = calls().slice(before, calls().indexOf("tenant.describe", before));
  // The session with the open call may refresh its config meanwhile.
  expect(since.filter((name) => name !== "tenant.read")).toEqual([]);
});

test("the key for metrics opens nothing else", async () => {
  for (const [path, headers] of [["/admin/tenants"], ["/admin/audit"], ["/v1/tasks", { "x-covey-tenant": "acme" }]]) {
    expect((await scraper.fetch(path, { headers })).status).toBe(401);
  }
  expect((await acme.fetch("/admin/metrics")).status).toBe(401);
  expect((await covey.admin.fetch("/admin/metrics")).status).toBe(200);
});

test("models beyond the twentieth count as one, and a deleted tenant's metrics go", async () => {
  const many = modelConfig(model);
  const ids = Array.from({ length: 22 }, (_, n) => `m${n}`);
  many.models.providers.mock.models.push(...ids.map((id) => ({ id })));
  const tenant = await covey.tenant(many, { id: "many" });
  await Promise.all(ids.map((id) => tenant.post("/v1/tasks", { task: "hello", model: `mock/${id}` })));
  await scrapeWith('covey_model_calls_total{tenant="many",model="other",payer="tenant"} 2');
  await covey.admin.delete("/admin/tenants/many");
  await covey.tenant(undefined, { id: "many" });
  expect(await scrape()).not.toContain('tenant="many",model');
});

test("a cap starts again in the metrics while its tenant sleeps", () => {
  const { samples } = FAMILIES.find(({ name }) => name === "covey_cap_used_ratio");
  const tenant = { caps: [{ limit: 4, used: 3, resetsAtMs: 1000 }] };
  expect([999, 1000].map((nowMs) => samples(tenant, nowMs)[0][0])).toEqual([0.75, 0]);
});

test("the alert rules use only metrics and labels that a scrape has", async () => {
  const [rules, text] = [readFileSync("docs/alerts.yml", "utf8"), await scrapeWith(...ACME)];
  const labels = [...rules.matchAll(/\$labels\.(\w+)|(?<=covey_\w+\{)(\w+)/g)].map(([, a, b]) => `${a ?? b}="`);
  const names = rules.match(/covey_\w+/g).map((name) => `\n${name}{`);
  expect([...names, ...labels].filter((word) => !text.includes(word))).toEqual([]);
});

describe.skipIf(lacksPromtool)("promtool", () => {
  test("takes a scrape", async () => {
    expect(promtool(["check", "metrics"], await scrapeWith(...ACME))).toEqual({ status: 0, said: "" });
  });

  test("sees each alert fire when it should, and only then", () => {
    const passed = { status: 0, said: expect.stringContaining("SUCCESS") };
    expect(promtool(["check", "rules", "docs/alerts.yml"])).toEqual(passed);
    expect(promtool(["test", "rules", "test/metrics/alerts.yml"])).toEqual(passed);
  });
});
