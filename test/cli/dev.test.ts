import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as support from "../support/index.ts";
import { isFree } from "../support/process.ts";

const { delegate, hang, makeFolder, modelConfig, removeFolder, say, spawn, spawnCovey, startCli, until } = support;

const model = await support.startModel((call) => {
  if (call.who === "parent") return delegate(call, [spawn("WHO_child", { label: "scout" })], ["FOUND"], "All done.");
  if (call.who === "stuck") return hang();
  if (call.who === "refused") return support.fail(400, "No such model here.");
  return say(call.who === "child" ? "FOUND" : `Heard ${call.turns.length}.`);
});
const configWith = (more = {}) =>
  modelConfig(model, {
    models: { providers: { mock: { apiKey: "${MOCK_KEY}", headers: { "x-leak": "${COVEY_ADMIN_KEY}" } } } },
    agents: { defaults: { workspace: "agent" } },
    ...more,
  });
const config = configWith();
delete config.models.providers.mock.headers;

const folder = makeFolder();
mkdirSync(join(folder, "agent/notes"), { recursive: true });
writeFileSync(join(folder, "agent/AGENTS.md"), "Always count the geese.");
writeFileSync(join(folder, "agent/notes/a b.md"), "From the disk.");
const env = { MOCK_KEY: "key-from-the-environment", COVEY_ADMIN_KEY: "operator-key-0123456789abcdef0123456789" };
const covey = await spawnCovey({ config, env, folder });
const port = new URL(covey.url).port;
afterAll(() => Promise.all([covey.close(), model.close()]));

const linesOf = (text) => text.trim().split("\n");
const readFile = async (path) => (await covey.fetch(`/v1/agents/main/files/${path}`)).text();

async function saveConfig(text, awaited) {
  const before = covey.output().split(awaited).length;
  writeFileSync(covey.configPath, typeof text === "string" ? text : JSON.stringify(text));
  await until(() => covey.output().split(awaited).length > before);
}

test("dev prints its address, key and model, and keeps its keys from other users", () => {
  for (const fact of [covey.url, covey.key, "mock/m"]) expect(covey.output()).toContain(fact);
  expect(covey.output()).not.toContain(covey.adminKey);
  for (const file of ["keys.json", "service.json"]) expect(statSync(join(covey.stateFolder, file)).mode & 0o77).toBe(0);
});

test("dev takes secrets from the environment and files from the workspace", async () => {
  await covey.ask("WHO_first");
  expect(model.of("first")[0].headers.authorization).toBe("Bearer key-from-the-environment");
  expect(model.of("first")[0].system).toContain("Always count the geese.");
  expect(await readFile("notes/a%20b.md")).toBe("From the disk.");
});

test("a second dev is refused the same state folder, and the same port", async () => {
  const [sameState, samePort] = await Promise.all([
    covey.cli(["dev", "--port", "0"]),
    covey.cli(["dev", "--port", port, "--state", "other"]),
  ]);
  expect(sameState).toMatchObject({ code: 1, stderr: expect.stringContaining(`at ${covey.url}) is using .covey`) });
  expect(samePort).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${port} is in use`) });
});

test("a config file that is missing or wrong stops the start, with the reason", async () => {
  writeFileSync(join(folder, "bad.json5"), "{agents: {defaults: {subagents: {maxSpawnDepth: 9}}}}");
  const start = (path) => covey.cli(["dev", "--port", "0", "--state", `state-${path}`, "--config", path]);
  const [missing, wrong] = await Promise.all([start("none.json5"), start("bad.json5")]);
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("no config file at none.json5") });
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining("maxSpawnDepth") });
});

test("a bad edit keeps the last config, and a good one takes effect without undoing the agent's writes", async () => {
  await covey.fetch("/v1/agents/main/files/notes/a%20b.md", { method: "PUT", body: "From the agent." });
  await saveConfig("{ agents: ", "The last good config stays");
  await covey.ask("WHO_kept");
  await saveConfig({ ...config, agents: { defaults: { model: "mock/other", workspace: "agent" } } }, "Loaded covey");
  await covey.ask("WHO_changed");
  expect(["kept", "changed"].map((who) => model.of(who)[0].body.model)).toEqual(["m", "other"]);
  expect(await readFile("notes/a%20b.md")).toBe("From the agent.");
});

test("a config cannot name the operator's key as a secret", async () => {
  await saveConfig(configWith(), "Loaded covey");
  await expect(covey.ask("WHO_leak")).rejects.toThrow("COVEY_ADMIN_KEY is not set");
  expect(model.of("leak")).toEqual([]);
  await saveConfig(config, "Loaded covey");
});

test("run shows the tree on stderr and only the answer on stdout", async () => {
  const { code, stdout, stderr } = await covey.cli(["run", "WHO_parent", "--url", covey.url]);
  expect([code, stdout]).toEqual([0, "All done.\n"]);
  expect(stderr).toContain("└─ scout: success");
});

test("run fails with the provider's reason", async () => {
  const result = await covey.cli(["run", "-", "--url", covey.url], { input: "WHO_refused" });
  expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("No such model here.") });
});

test("Ctrl-C in run stops the work on the service", async () => {
  const run = startCli(["run", "WHO_stuck", "--url", covey.url], { cwd: folder });
  const call = await until(() => model.of("stuck").find((it) => !it.endMs));
  expect(await run.kill("SIGINT")).toBe(130);
  await until(() => call.aborted);
});

test("chat keeps one conversation, and runs commands", async () => {
  const { code, stdout } = await covey.cli(["chat"], { input: "one\n\ntwo\n/help\n" });
  expect(code).toBe(0);
  expect(linesOf(stdout).slice(0, 2)).toEqual(["Heard 1.", "Heard 3."]);
  expect(stdout).toContain("/subagents");
});

test("tasks lists, shows, explains and cancels a run", async () => {
  const { runId } = await covey.invoke("sessions_spawn", { task: "WHO_stuck", label: "slow" }, "agent:main:tasks");
  await until(async () => (await covey.list("/v1/tasks", { state: "running" })).length);
  const [list, show, why] = await Promise.all([
    covey.cli(["tasks", "--status", "running"]),
    covey.cli(["tasks", "show", runId, "--json"]),
    covey.cli(["tasks", "why", runId]),
  ]);
  expect(linesOf(list.stdout).slice(1)).toEqual([expect.stringMatching(`^${runId} +running .* slow$`)]);
  expect(JSON.parse(show.stdout)).toMatchObject({ runId, label: "slow" });
  expect(why.stdout).toMatch(/model/);

  expect((await covey.cli(["tasks", "cancel", runId])).code).toBe(0);
  await until(async () => (await covey.get(`/v1/tasks/${runId}`)).outcome === "killed");
  expect(await covey.cli(["tasks", "show", "no-such-run"])).toMatchObject({ code: 1, stdout: "" });
});

test("doctor and maintenance find nothing wrong with a service at rest", async () => {
  await covey.expectAtRest();
  for (const result of await Promise.all([covey.cli(["doctor"]), covey.cli(["tasks", "maintenance", "--apply"])])) {
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("No problems found.") });
  }
});

test("after kill -9, dev starts on the same state, and its first request waits for the changed config", async () => {
  await covey.ask("Remember the geese.", "kept");
  await covey.kill9();
  const token = "a-token-from-the-config-file";
  writeFileSync(covey.configPath, JSON.stringify({ ...config, gateway: { auth: { token } } }));
  const restarted = covey.restart();
  const first = await until(() => support.httpHelpers(covey.url, token).fetch("/v1/sessions/kept/messages"));
  await restarted;
  expect(await first.text()).toContain("Remember the geese.");
});

test("Ctrl-C ends dev cleanly", async () => {
  expect(await covey.signal("SIGINT")).toBe(0);
  expect(await isFree(Number(port))).toBe(true);
  expect(covey.output()).not.toContain("workerd.died");
  expect(existsSync(join(covey.stateFolder, "service.json"))).toBe(false);
});

test("with no config and no key, run starts its own runtime and delegates on the scripted model", async () => {
  const cwd = makeFolder();
  const { code, stdout } = await support.runCli(["run", "--json", "Name a river, a mountain and a desert."], { cwd });
  const { answer, tasks } = JSON.parse(stdout);
  expect([code, existsSync(join(cwd, ".covey"))]).toEqual([0, false]);
  expect(answer).toMatch(/scripted/i);
  expect(tasks.map((task) => task.outcome)).toEqual(["success", "success", "success"]);
  removeFolder(cwd);
});
