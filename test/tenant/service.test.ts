import { afterAll, describe, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import {
  delegate,
  fail,
  gate,
  hang,
  httpHelpers,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
} from "../support/index.ts";
import { filesHolding, refusal } from "./stores.ts";

const paused = gate();
const model = await startModel(async (call) => {
  if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["FOUND"]);
  if (call.who.startsWith("hang")) return hang();
  if (call.who === "restless") return use(["sessions_list", { search: `${call.used.length}` }]);
  if (call.who === "writer" && call.used.length === 0) return use(["write", { path: "note.md", content: "A note." }]);
  if (call.who === "refused") return fail(401, `Bad key: ${call.headers.authorization}`);
  if (call.who !== "paused" || call.used.length > 0) return say("FOUND");
  await paused.opened;
  return use(["agents_list"]);
});

const OPERATORS_KEY = "operators-model-key";
const house = { api: "openai-completions", baseUrl: model.url, apiKey: OPERATORS_KEY };
const providers = {
  house: { ...house, models: [{ id: "m", cost: { input: 100, output: 1000 } }] },
  unpriced: { ...house, models: [{ id: "m" }] },
};
const env = { COVEY_PROVIDERS: JSON.stringify(providers), COVEY_MASTER_KEY: "the first master key" };
const covey = await startCovey({ dev: false, env });
afterAll(() => Promise.all([covey.close(), model.close()]));

const setTerms = (tenant, terms) => covey.admin.put(`/admin/tenants/${tenant.id}`, terms);
const textAt = async (tenant, path) => (await tenant.client.fetch(path)).text();
const transcriptOf = (tenant, key) => textAt(tenant, `/v1/sessions/${key}/transcript`);
const putFile = (tenant, path, body) => tenant.client.fetch(`/v1/agents/main/files/${path}`, { method: "PUT", body });
const importInto = (tenant, body) => tenant.fetch("/v1/import", { method: "POST", body });
const withKey = (apiKey) => ({ models: { providers: { mock: { apiKey } } } });

async function newTenant(overrides = {}, { terms, ...options } = {}) {
  const tenant = await covey.tenant(modelConfig(model, overrides), options);
  await setTerms(tenant, { allowPrivateUrls: true, ...terms });
  return tenant;
}

/** `expect.poll` loses track of its test when a concurrent one ends. */
function eventually(read, expected) {
  return until(async () => {
    const value = await read();
    expect(value).toMatchObject(expected);
    return value;
  });
}

const taskWhen = (tenant, runId, expected) => eventually(() => tenant.get(`/v1/tasks/${runId}`), expected);

async function runTask(tenant, task) {
  return taskWhen(tenant, (await tenant.post("/v1/tasks", { task })).runId, { state: "ended" });
}

describe.concurrent("quotas", () => {
  test("a config reaches a private address only where the operator allows it", async () => {
    const tenant = await covey.tenant(modelConfig(model));
    expect(await runTask(tenant, "WHO_private")).toMatchObject({ outcome: "error" });
    expect(model.of("private")).toEqual([]);
  });

  test("work over the rate gets a 429 with Retry-After, and a read or a stop still passes", async () => {
    const tenant = await newTenant({}, { terms: { quotas: { requestsPerMinute: 1 } } });
    const { runId } = await tenant.post("/v1/tasks", { task: "WHO_hang" });
    const refused = await tenant.fetch("/v1/tasks", { json: { task: "more" } });
    expect([refused.status, (await refused.json()).error.type]).toEqual([429, "rate_limited"]);
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
    await tenant.post(`/v1/tasks/${runId}/cancel`);
    await taskWhen(tenant, runId, { outcome: "killed" });
  });

  test("a tenant that stores too much starts no work until it has room", async () => {
    const tenant = await newTenant({}, { terms: { quotas: { storedBytes: 1_000_000 } } });
    await putFile(tenant, "big.bin", new Uint8Array(2_000_000));
    await until(async () => (await covey.admin.get(`/admin/tenants/${tenant.id}`)).storedBytes > 2_000_000);
    await setTerms(tenant, {});
    await expect(tenant.say("main", "hello")).rejects.toMatchObject(refusal(429, /quota of 1000000 bytes/));
    await tenant.delete("/v1/agents/main/files/big.bin");
    expect(await until(() => tenant.ask("hello"))).toBe("FOUND");
  });

  test("a config cannot raise the operator's concurrency, and the operator sees the tasks that wait", async () => {
    const wide = { agents: { defaults: { subagents: { maxConcurrent: 50 } } } };
    const tenant = await newTenant(wide, { terms: { quotas: { maxConcurrent: 1 } } });
    for (let n = 0; n < 3; n++) await tenant.post("/v1/tasks", { task: "WHO_hangInLane" });
    await eventually(() => tenant.get("/v1/lane"), { held: 1, queued: 2, limit: 1 });
    const stuck = async (query) =>
      (await covey.admin.list("/admin/tasks", query)).filter((it) => it.tenant === tenant.id);
    await until(async () => (await stuck({ stuckMs: "0" })).length === 3);
    expect(await stuck({})).toEqual([]);
    await covey.admin.delete(`/admin/tenants/${tenant.id}`);
  });

  test("a run ends after the operator's number of steps, and the next run has as many", async () => {
    const tenant = await newTenant({}, { terms: { quotas: { runSteps: 3 } } });
    await expect(tenant.ask("WHO_restless", "main")).rejects.toThrow("3 steps, the operator's quota runSteps");
    expect(model.of("restless")).toHaveLength(3);
    await expect(tenant.ask("Go on.", "main")).rejects.toThrow("runSteps");
    expect(model.of("restless")).toHaveLength(6);
    await tenant.expectAtRest();
  });

  test("a run ends after the operator's working time, whatever its config and its spawn allow", async () => {
    const patient = { agents: { defaults: { timeoutSeconds: 9999, subagents: { maxConcurrent: 1 } } } };
    const tenant = await newTenant(patient, { terms: { quotas: { runSeconds: 2 } } });
    const start = (task) => tenant.post("/v1/tasks", { task, runTimeoutSeconds: 9999 });
    const runs = [await start("WHO_hangTooLong"), await start("WHO_hangTooLong")];
    for (const { runId } of runs) {
      const { lastError, startedAt, endedAt } = await taskWhen(tenant, runId, { outcome: "timeout" });
      expect(lastError).toContain("2 s (the operator's quota runSeconds)");
      // The second one's time in the queue is not counted.
      expect(endedAt - startedAt).toBeGreaterThanOrEqual(2000);
    }
    await tenant.expectAtRest();
    expect(model.of("hangTooLong").filter((call) => !call.aborted)).toEqual([]);
  });

  test("a suspended tenant's work pauses, new work is refused, export works, and the work goes on after", async () => {
    const tenant = await newTenant();
    const { runId } = await tenant.post("/v1/tasks", { task: "WHO_paused" });
    await until(() => model.of("paused").length === 1);
    await covey.admin.post(`/admin/tenants/${tenant.id}/suspend`);
    paused.open();
    await taskWhen(tenant, runId, { waitingOn: "suspension" });
    await expect(tenant.say("main", "hello")).rejects.toMatchObject(refusal(403, /suspended/));
    expect(await textAt(tenant, "/v1/export")).toContain("WHO_paused");
    expect(model.of("paused")).toHaveLength(1);
    await covey.admin.post(`/admin/tenants/${tenant.id}/resume`);
    await taskWhen(tenant, runId, { outcome: "success" });
  });
});

describe.concurrent("billing", () => {
  const onHouse = { agents: { defaults: { model: { primary: "house/m" } } } };
  const callsCounted = (tenant, calls) => until(async () => (await tenant.list("/v1/usage"))[0]?.calls === calls);

  test("a grant needs a provider that exists, prices, and a cap", async () => {
    const tenant = await covey.tenant();
    const grant = (name, dailyCapUsd) => setTerms(tenant, { providers: [name], dailyCapUsd });
    await expect(grant("missing", 1)).rejects.toMatchObject(refusal(400, /It has: house, unpriced/));
    await expect(grant("unpriced", 1)).rejects.toMatchObject(refusal(400, /each with a cost/));
    await expect(grant("house")).rejects.toMatchObject(refusal(400, /dailyCapUsd/));
  });

  test("a tenant without a grant cannot use the operator's provider", async () => {
    expect(await runTask(await newTenant(onHouse), "WHO_ungranted")).toMatchObject({ outcome: "error" });
    expect(model.of("ungranted")).toEqual([]);
  });

  test("a granted provider keeps the operator's address and prices, stops at the cap, and stays on the bill", async () => {
    const own = {
      api: "openai-completions",
      baseUrl: `${model.url}/elsewhere`,
      models: [{ id: "m", cost: { input: 0, output: 0 } }],
    };
    const terms = { providers: ["house"], dailyCapUsd: 0.3 };
    const tenant = await newTenant({ ...onHouse, models: { providers: { house: own } } }, { terms });
    for (let n = 0; n < 2; n++) expect(await tenant.ask("WHO_granted")).toBe("FOUND");
    expect(model.of("granted")[0].headers.authorization).toBe(`Bearer ${OPERATORS_KEY}`);
    await callsCounted(tenant, 2);
    const line = { model: "house/m", payer: "operator", calls: 2, input: 2000, output: 200, usd: 0.4 };
    expect(await tenant.list("/v1/usage")).toMatchObject([{ ...line, agentId: "main" }]);

    await setTerms(tenant, {});
    expect((await runTask(tenant, "WHO_granted")).lastError).toMatch(/daily cap of \$0.3/);
    expect(model.of("granted")).toHaveLength(2);
    expect(await textAt(tenant, "/v1/export")).not.toContain(OPERATORS_KEY);

    await covey.admin.delete(`/admin/tenants/${tenant.id}`);
    expect(await covey.admin.list("/admin/usage", { tenant: tenant.id })).toMatchObject([line]);
    const csv = await textAt(covey.admin, `/admin/usage?tenant=${tenant.id}&format=csv&limit=1`);
    expect(csv.split("\r\n")[1]).toContain(`,house/m,operator,2,2000,200,0,0,0.4`);
  });

  test("the tenant's own daily budget stops its model calls", async () => {
    const tenant = await newTenant({ dailyBudget: { tokens: 1000 } });
    await tenant.ask("hello");
    await callsCounted(tenant, 1);
    await setTerms(tenant, {});
    expect((await runTask(tenant, "WHO_overBudget")).lastError).toMatch(/dailyBudget of 1000 tokens/);
    expect(model.of("overBudget")).toEqual([]);
  });
});

describe.concurrent("data", () => {
  test("no secret, key or message is in a log, and no secret or key in the state, an export or an error", async () => {
    const [stored, written] = ["stored-secret-4821", "written-secret-9377"];
    const tenant = await newTenant(withKey("${MODEL_KEY}"), { secrets: { MODEL_KEY: stored } });
    const failed = await runTask(tenant, "WHO_refused");
    await tenant.put("/v1/config", modelConfig(model, withKey(written)));
    const tasks = [failed, await runTask(tenant, "WHO_refused")];
    expect(model.of("refused").map((call) => call.headers.authorization)).toEqual([
      `Bearer ${stored}`,
      `Bearer ${written}`,
    ]);
    expect(failed.lastError).toContain("Bad key");

    const paths = [
      "/v1/export",
      "/v1/config",
      "/v1/secrets",
      "/v1/keys",
      `/v1/sessions/${failed.sessionKey}/transcript`,
    ];
    const shown = [JSON.stringify(tasks), ...covey.logs, ...(await Promise.all(paths.map((it) => textAt(tenant, it))))];
    for (const secret of [stored, written, tenant.key]) {
      expect(shown.join("\n")).not.toContain(secret);
      expect(filesHolding(covey.stateFolder, secret)).toEqual([]);
    }
    expect(covey.logs.join("\n")).not.toContain("WHO_");
    const logged = covey.logs.filter((line) => line.includes(failed.runId)).map((line) => JSON.parse(line));
    expect(logged).toContainEqual(expect.objectContaining({ tenant: tenant.id, sessionKey: failed.sessionKey }));
  });

  test("a config cannot name the Worker's own variables", async () => {
    const task = await runTask(await newTenant(withKey("${COVEY_ADMIN_KEY}")), "WHO_nosy");
    expect(task.lastError).toMatch(/COVEY_ADMIN_KEY is not set/);
    expect(model.of("nosy")).toEqual([]);
  });

  test("deleting a tenant stops its work and erases its objects, and its name starts afresh", async () => {
    const words = "words-to-be-erased";
    const tenant = await newTenant({}, { id: "leaver" });
    await tenant.ask(words, "main");
    await putFile(tenant, "USER.md", words);
    await tenant.post("/v1/tasks", { task: `WHO_hangForEver ${words}` });
    await until(() => model.of("hangForEver").length === 1);
    expect(filesHolding(covey.stateFolder, words).length).toBeGreaterThan(3);

    await covey.admin.delete("/admin/tenants/leaver");
    await expect(tenant.get("/v1/sessions")).rejects.toMatchObject(refusal(401));
    await until(() => model.of("hangForEver")[0].aborted && filesHolding(covey.stateFolder, words).length === 0);
    await until(async () => !(await covey.admin.list("/admin/tenants")).some((it) => it.id === "leaver"));

    const successor = await covey.tenant(undefined, { id: "leaver" });
    expect(await successor.list("/v1/sessions")).toEqual([]);
    await expect(successor.get("/v1/sessions/main/transcript")).rejects.toMatchObject(refusal(404));
    await expect(httpHelpers(covey.url, tenant.key).get("/v1/sessions")).rejects.toMatchObject(refusal(401));
  });

  test("export, delete and import give back the same transcripts, files and tasks", async () => {
    const tenant = await newTenant({}, { id: "mover" });
    const bytes = Uint8Array.from({ length: 256 }, (_, n) => n);
    await putFile(tenant, "AGENTS.md", "Always rhyme.");
    await putFile(tenant, "data/all bytes.bin", bytes);
    await tenant.ask("WHO_parent", "main");
    await tenant.ask("Before the reset", "notes");
    const { sessionId: earlierId } = await tenant.get("/v1/sessions/notes");
    await tenant.say("notes", "/new");
    await tenant.ask(`🪶 ${"long ".repeat(100_000)}`, "notes");
    await tenant.expectAtRest();
    const exported = await textAt(tenant, "/v1/export");
    const stateOf = async (it) => {
      const sessions = await it.list("/v1/sessions");
      const transcripts = await Promise.all(
        [earlierId, ...sessions.map(({ key }) => key)].map((key) => transcriptOf(it, key)),
      );
      return {
        sessions,
        transcripts,
        tasks: await Promise.all((await it.list("/v1/tasks")).map(({ runId }) => it.get(`/v1/tasks/${runId}`))),
        config: await it.get("/v1/config"),
      };
    };
    const before = await stateOf(tenant);
    expect(before.sessions).toHaveLength(3);
    expect(before.tasks).toMatchObject([{ result: "FOUND" }]);
    await covey.admin.delete("/admin/tenants/mover");

    const moved = await until(() => covey.tenant(undefined, { id: "mover" }));
    const brokenOff = await importInto(moved, exported.split("\n").slice(0, 6).join("\n"));
    expect((await brokenOff.json()).error.message).toMatch(/cut off/);
    const report = await (await importInto(moved, exported)).json();
    expect(report).toMatchObject({
      sessions: 3,
      files: 2,
      tasks: 1,
      missingSecrets: ["MODELS_PROVIDERS_MOCK_API_KEY"],
    });
    expect(await stateOf(moved)).toEqual(before);
    expect(await (await moved.fetch("/v1/agents/main/files/data/all bytes.bin")).bytes()).toEqual(bytes);
    expect(await moved.list("/v1/usage")).toEqual([]);

    await setTerms(moved, { allowPrivateUrls: true, secrets: { MODELS_PROVIDERS_MOCK_API_KEY: "set-again" } });
    expect(await moved.ask("And after the move?", "main")).toBe("DONE");
    const call = model.calls.find((it) => it.last.includes("after the move"));
    expect([call.system.includes("Always rhyme."), call.who]).toEqual([true, "parent"]);
  });

  test("an import leaves a session that exists as it is, and refuses what is no export", async () => {
    const [source, target] = await Promise.all([newTenant(), newTenant()]);
    await Promise.all([source.ask("theirs", "main"), target.ask("ours", "main")]);
    const [exported, ours] = [await textAt(source, "/v1/export"), await transcriptOf(target, "main")];
    expect(await (await importInto(target, exported)).json()).toMatchObject({ skippedSessions: ["agent:main:main"] });
    expect(await transcriptOf(target, "main")).toBe(ours);

    const faults = [
      ["", 400, /header/],
      ["not json", 400, /Line 1 .* not JSON/],
      [exported.replace('"v":1', '"v":3'), 400, /Line 1 .* v:/],
      [exported.replace('"parts":[', '"parts":[7,'), 400, /entry\.parts\.0/],
      ["x".repeat(limits.importLineChars + 1), 413, /line of the import/],
    ];
    for (const [body, status, message] of faults) {
      const response = await importInto(target, body);
      expect({ status: response.status, ...(await response.json()).error }).toMatchObject(refusal(status, message));
    }
  });

  test.each([
    [60, true],
    [0, false],
  ])(
    "an old imported child is archived as its config's archiveAfterMinutes of %d says",
    async (minutes, isArchived) => {
      const settings = { agents: { defaults: { subagents: { archiveAfterMinutes: minutes } } } };
      const [source, target] = await Promise.all([newTenant(settings), newTenant()]);
      await source.ask("WHO_parent", "main");
      await importInto(target, (await textAt(source, "/v1/export")).replace(/(?<="updatedAtMs":)\d+/g, "1"));
      const archived = async () => {
        const sessions = await target.list("/v1/sessions", { archived: "true" });
        return Object.fromEntries(sessions.map((it) => [it.key.split(":")[2], "archivedAt" in it]));
      };
      // An export waits for the directory.
      await textAt(target, "/v1/export");
      await eventually(archived, { main: false, subagent: isArchived });
      await target.expectAtRest();
    },
  );

  test("archived transcripts are kept until the config sets a retention", async () => {
    const tenant = await newTenant();
    const words = "words-that-expire";
    const task = `${"A long start. ".repeat(100)}${words}`;
    const { childSessionKey } = await tenant.invoke("sessions_spawn", { task, cleanup: "delete" });
    const listed = async () =>
      (await tenant.list("/v1/sessions", { archived: "true" })).find((it) => it.key === childSessionKey);
    await until(async () => (await listed())?.archivedAt);
    expect(await transcriptOf(tenant, childSessionKey)).toContain(words);

    await tenant.put("/v1/config", modelConfig(model, { session: { archiveRetentionDays: 0.000001 } }));
    await until(async () => !(await listed()));
    await expect(transcriptOf(tenant, childSessionKey)).rejects.toMatchObject(refusal(404));
    expect(await transcriptOf(tenant, "main")).toContain("FOUND");
  });

  test("a tenant whose sandbox has expired can still be checked and exported", async () => {
    const tenant = await newTenant({ agents: { defaults: { sandbox: { mode: "non-main" } } } });
    const { childSessionKey } = await tenant.invoke("sessions_spawn", { task: "WHO_writer", cleanup: "delete" });
    await until(async () => (await textAt(tenant, "/v1/export")).includes('"sandboxFile"'));
    await tenant.put("/v1/config", modelConfig(model, { session: { archiveRetentionDays: 0.000001 } }));
    await until(async () => {
      const sessions = await tenant.list("/v1/sessions", { archived: "true" });
      return !sessions.some((it) => it.key === childSessionKey);
    });
    await tenant.expectAtRest();
    const exported = await textAt(tenant, "/v1/export");
    expect([exported.includes('"sandboxFile"'), exported.endsWith('{"type":"end"}\n')]).toEqual([false, true]);
  });

  test("the tasks that an expired session spawned leave the list with it", async () => {
    const tenant = await newTenant({ agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } });
    const { runId, childSessionKey } = await tenant.invoke("sessions_spawn", { task: "WHO_parent", cleanup: "delete" });
    const listed = async () =>
      (await tenant.list("/v1/sessions", { archived: "true" })).find((it) => it.key === childSessionKey);
    await until(async () => (await listed())?.archivedAt);
    const tasks = async () =>
      (await tenant.list("/v1/tasks")).filter((it) => it.runId === runId || it.requesterSessionKey === childSessionKey);
    expect(await tasks()).toHaveLength(2);

    await tenant.put("/v1/config", modelConfig(model, { session: { archiveRetentionDays: 0.000001 } }));
    await until(async () => !(await listed()));
    expect(await tasks()).toMatchObject([{ runId }]);
  });
});

test("secrets outlive a new master key once they are resealed, and are reported if they were not", async () => {
  const options = { secrets: { MODEL_KEY: "outlives-rotation" } };
  const [resealed, forgotten] = [
    await newTenant(withKey("${MODEL_KEY}"), options),
    await newTenant(withKey("${MODEL_KEY}"), options),
  ];
  await forgotten.expectAtRest();
  const reseal = (tenant) => covey.admin.post(`/admin/tenants/${tenant.id}/reseal`);
  const COVEY_MASTER_KEY = "the second master key";
  await covey.restart({ env: { COVEY_MASTER_KEY, COVEY_PREVIOUS_MASTER_KEY: env.COVEY_MASTER_KEY } });
  expect(await reseal(resealed)).toEqual({ secrets: 1, unreadable: [] });

  await covey.restart({ env: { COVEY_MASTER_KEY } });
  await resealed.ask("WHO_rotated");
  expect(model.of("rotated")[0].headers.authorization).toBe("Bearer outlives-rotation");
  expect(await reseal(forgotten)).toEqual({ secrets: 0, unreadable: ["MODEL_KEY"] });
});
