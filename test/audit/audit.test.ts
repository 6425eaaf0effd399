import { afterAll, expect, test } from "vitest";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { hang, httpHelpers, modelConfig, runCli, say, startCovey, startModel, until, use } from "../support/index.ts";

const yearly = { schedule: { kind: "cron", expr: "0 0 1 7 *" }, payload: { message: "PRIVATE words" } };
const model = await startModel((call) => {
  if (call.who === "slow") return hang();
  if (call.results.length > 0) return say("done");
  if (call.who === "writer") return use(["write", { path: "a.md", content: "PRIVATE words" }]);
  return call.who === "planner" ? use(["cron", { action: "add", job: yearly }]) : say("fine");
});
const chat = await SERVERS.webhook();
const config = modelConfig(model, { approvals: { tools: ["write"] } });
const covey = await startCovey();
afterAll(() => Promise.all([covey.close(), model.close(), chat.close()]));

const lineOf = ({ actor, action, target }) => `${actor} ${action} ${target}`;
const oldestFirst = async (client, query = {}, path = "/v1/audit") => (await client.list(path, query)).reverse();
const logOf = async (...args) => (await oldestFirst(...args)).map(lineOf);

async function withKey(tenant, name) {
  const { id, key } = await tenant.post("/v1/keys", { scope: "admin", name });
  return { ...httpHelpers(covey.url, key), actor: `key:${id}`, keyId: id };
}

test("each change of settings is there once, with its key, and a refused one is not", async () => {
  const tenant = await covey.tenant(config);
  const ann = await withKey(tenant, "Ann's laptop");
  const store = (body) => ann.fetch("/v1/config", { method: "PUT", body });
  await ann.put("/v1/secrets/TOKEN", { value: "PRIVATE value" });
  await store("{cron: {enabled: true}}");
  await store("{cron: {enabled: true}}");
  expect((await store("{cron: {enabled: 7}}")).status).toBe(400);
  await ann.post("/v1/config/rollback", { version: 1 });
  await ann.delete("/v1/secrets/TOKEN");
  await expect(ann.delete("/v1/secrets/TOKEN")).rejects.toMatchObject({ status: 404 });
  await ann.put("/v1/cron/yearly", yearly);
  await ann.put("/v1/cron/yearly", { ...yearly, enabled: false });
  await ann.fetch("/v1/cron/yearly", { method: "DELETE" });
  await ann.fetch("/v1/agents/main/files/AGENTS.md", { method: "PUT", body: "PRIVATE rules" });
  await ann.delete("/v1/agents/main/files/AGENTS.md");
  await tenant.delete(`/v1/keys/${ann.keyId}`);

  const entries = await oldestFirst(tenant, { actor: ann.actor, limit: 2 });
  expect(entries.map(({ action, target }) => `${action} ${target}`)).toEqual([
    "secret.set TOKEN",
    "config.stored v2",
    "config.rolledBack v3",
    "secret.deleted TOKEN",
    "job.created yearly",
    "job.changed yearly",
    "job.removed yearly",
    "file.written AGENTS.md",
    "file.deleted AGENTS.md",
  ]);
  expect(entries[2]).toMatchObject({ keyName: "Ann's laptop", details: { restores: 1 } });
  const ofKey = await oldestFirst(tenant, { action: "key", target: ann.keyId });
  expect(ofKey.map(({ action }) => action)).toEqual(["key.created", "key.revoked"]);
  expect(await tenant.list("/v1/audit", { action: "ke" })).toEqual([]);
  expect(await tenant.list("/v1/audit", { sinceMs: Date.now() + 60_000 })).toEqual([]);
  expect(JSON.stringify(await tenant.list("/v1/audit"))).not.toContain("PRIVATE");
});

test("approvals and stops name the key, by whichever way they came", async () => {
  const tenant = await covey.tenant(config);
  const bob = await withKey(tenant, "");
  const command = (text) => bob.post("/v1/sessions/main/messages", { text });
  const pending = async () => {
    await bob.post("/v1/tasks", { task: "WHO_writer" });
    return (await until(async () => (await bob.list("/v1/approvals", { state: "pending" }))[0])).id;
  };
  const spawn = async () => (await tenant.invoke("sessions_spawn", { task: "WHO_slow" }, "main")).runId;
  const approved = await pending();
  await bob.post(`/v1/approvals/${approved}`, { decision: "approve" });
  const denied = await pending();
  await command(`/deny ${denied}`);
  await command("/stop");
  const runIds = [await spawn(), await spawn(), await spawn(), await spawn()];
  await bob.post(`/v1/tasks/${runIds[0]}/cancel`);
  await command(`/subagents kill ${runIds[1]}`);
  await bob.post("/tools/invoke", { tool: "subagents", args: { action: "kill", target: runIds[2] } });
  const headers = { "x-openclaw-session-key": "main" };
  await bob.fetch("/v1/chat/completions", {
    headers,
    json: { model: "covey", messages: [{ role: "user", content: "/stop" }] },
  });
  await tenant.expectAtRest();

  expect(await logOf(tenant, { actor: bob.actor })).toEqual(
    [
      `approval.approved ${approved}`,
      `approval.denied ${denied}`,
      ...runIds.slice(0, 3).map((runId) => `task.stopped ${runId}`),
      "session.stopped agent:main:main",
    ].map((line) => `${bob.actor} ${line}`),
  );
  // What an agent writes is its work, and costs no entry.
  expect(await logOf(tenant, { action: "file" })).toEqual([]);
});

test("a person in a chat and an agent are named too", async () => {
  const tenant = await covey.tenant(modelConfig(model, { channels: channelsConfig(chat) }));
  const say = (text) => write(tenant, chat, { text, direct: true, from: "carol" });
  await say("hello");
  await tenant.post("/v1/pairing/approve", {
    code: (await until(async () => (await tenant.list("/v1/pairing"))[0])).code,
  });
  await say("/new");
  await tenant.ask("WHO_planner", "plans");
  await tenant.expectAtRest();
  expect(await logOf(tenant)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^key:\w+ pairing.approved webhook:carol$/),
      expect.stringMatching(/^webhook:carol session.reset agent:main:/),
      expect.stringMatching(/^session:agent:main:plans job.created /),
    ]),
  );
});

test("what the operator does is in the tenant's log, and in one that outlives the tenant", async () => {
  const { key } = await covey.admin.post("/admin/tenants", { id: "acme", quotas: { runSteps: 9 } });
  const acme = httpHelpers(covey.url, key);
  const act = (path, init) => covey.admin.fetch(path, { ...init, headers: { "x-covey-tenant": "acme" } });
  await covey.admin.put("/admin/tenants/acme", { quotas: { runSteps: 9 } });
  await covey.admin.put("/admin/tenants/acme", { quotas: { runSteps: 9 }, dailyCapUsd: 2 });
  await covey.admin.post("/admin/tenants/acme/suspend");
  await covey.admin.post("/admin/tenants/acme/suspend");
  await covey.admin.post("/admin/tenants/acme/resume");
  await act("/v1/sessions?search=PRIVATE");
  await act("/v1/sessions");
  await act("/v1/config", { method: "PUT", body: "{cron: {}}" });
  await acme.put("/v1/secrets/OWN", { value: "x" });
  const expected = [
    "operator tenant.created acme",
    expect.stringMatching(/^operator key.created key_/),
    "operator tenant.changed acme",
    "operator tenant.suspended acme",
    "operator tenant.resumed acme",
    "operator operator.read GET /v1/sessions",
    "operator operator.asked PUT /v1/config",
    "operator config.stored v1",
  ];
  expect(await logOf(acme, { actor: "operator" })).toEqual(expected);
  expect((await acme.list("/v1/audit", { action: "tenant.changed" }))[0].details).toEqual({ dailyCapUsd: 2 });

  await covey.admin.delete("/admin/tenants/acme");
  expect(await logOf(covey.admin, { tenant: "acme" }, "/admin/audit")).toEqual([
    ...expected,
    "operator tenant.deleted acme",
  ]);
  const successor = httpHelpers(covey.url, (await covey.admin.post("/admin/tenants", { id: "acme" })).key);
  expect(await successor.list("/v1/audit")).toHaveLength(2);
  const env = { COVEY_URL: covey.url, COVEY_ADMIN_KEY: covey.adminKey };
  const { stdout } = await runCli(["audit", "--all", "--action", "tenant.deleted"], { env });
  expect(stdout).toMatch(/Z +acme +tenant.deleted +acme\n$/);
});

test("a long target is cut", async () => {
  const tenant = await covey.tenant(config);
  await covey.admin.fetch(`/v1/tasks/${"x".repeat(3000)}`, { headers: { "x-covey-tenant": tenant.id } });
  const [{ target }] = await tenant.list("/v1/audit", { action: "operator" });
  expect(target).toMatch(/^GET \/v1\/tasks\/x+/);
  expect(target.length).toBeLessThan(1100);
});

const importInto = (tenant, body) => tenant.fetch("/v1/import", { method: "POST", body });
const fileOf = (...records) =>
  [
    { type: "header", format: "covey-export", v: 1 },
    ...records.map((record) => ({ type: "record", name: "audit", record })),
    { type: "end" },
  ]
    .map((line) => JSON.stringify(line))
    .join("\n");
const entry = { id: "a", atMs: 1, actor: "operator", action: "key.created", target: "k" };

test("a log of many pages moves with its tenant, once, and is marked as imported", async () => {
  const [from, to] = [await covey.tenant(config), await covey.tenant(config)];
  await importInto(from, fileOf(Array.from({ length: 1200 }, (_, n) => ({ ...entry, id: `e${n}` }))));
  const file = await (await from.fetch("/v1/export")).text();
  for (const tenant of [to, to]) expect((await importInto(tenant, file)).status).toBe(200);
  const [original, copy] = [await from.list("/v1/audit"), await to.list("/v1/audit")];
  expect(original[0].action).toBe("export.started");
  expect(copy.filter((it) => it.imported)).toEqual(original.map((it) => ({ ...it, imported: true })));
  expect(copy.filter((it) => !it.imported && it.action === "import.ended")).toHaveLength(2);
  expect(await covey.admin.list("/admin/audit", { target: "k" })).toEqual([]);

  await importInto(from, fileOf([{ ...original[0], actor: "somebody else" }]));
  expect(await from.list("/v1/audit", { action: "export" })).toEqual([original[0]]);
});

test("an import with an entry that is too long is refused", async () => {
  const response = await importInto(await covey.tenant(config), fileOf([{ ...entry, target: "x".repeat(64_000) }]));
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("too long")]);
});

test.each([Date.now() + 86_400_000, Number.MAX_SAFE_INTEGER])(
  "an import dated in the future is refused",
  async (atMs) => {
    const tenant = await covey.tenant(config);
    const response = await importInto(tenant, fileOf([{ ...entry, atMs }]));
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("in the future")]);
    expect((await tenant.list("/v1/audit"))[0].action).toBe("import.started");
  },
);
