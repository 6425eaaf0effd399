import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { runningService } from "../../src/cli/local/state.ts";
import * as support from "../support/index.ts";
import { isFree } from "../support/process.ts";
import { SERVE_KEYS, spawnServe } from "../support/serve.ts";

const { gate, makeFolder, modelConfig, removeFolder, runCli, say, until } = support;

let held = gate();
const model = await support.startModel((call) => (call.who === "held" ? say(held.opened, "Released.") : say("Hello.")));
const folder = makeFolder();
const stateFolder = join(folder, "state");
const backup = join(folder, "backup.tgz");
const COVEY_PROVIDERS = JSON.stringify({
  house: { api: "openai-completions", baseUrl: model.url, models: [{ id: "m", cost: { input: 1, output: 1 } }] },
});
const covey = await spawnServe({
  stateFolder,
  env: { COVEY_PROVIDERS, COVEY_DEV: "true" },
  args: ["--host", "localhost"],
});
const tenant = await covey.tenant(modelConfig(model));
const services = [covey];
afterAll(async () => {
  await Promise.all([...services.map((service) => service.close()), model.close()]);
  removeFolder(folder);
});

const answersIn = async (it, session) => (await it.messages(session)).filter(({ role }) => role === "assistant");
const isWaiting = () => model.of("held").some((call) => !call.endMs);

test("serve starts with no tenant of its own, under a deployment's quotas, and leaves no key on disk", async () => {
  const { stdout } = await covey.cli(["tenants", "list", "--json"]);
  expect(JSON.parse(stdout).map(({ id }) => id)).toEqual([tenant.id]);
  expect((await covey.admin.get(`/admin/tenants/${tenant.id}`)).quotas.maxConcurrent).toBe(32);
  const written = readdirSync(stateFolder).filter((name) => name.endsWith(".json"));
  expect(written).toEqual(["service.json"]);
  const shown = readFileSync(join(stateFolder, "service.json"), "utf8") + covey.process.stdout + covey.process.stderr;
  for (const key of Object.values(SERVE_KEYS)) expect(shown).not.toContain(key);
});

test("a script runs in a process of its own, where no step limit holds", async () => {
  const scripted = await covey.tenant({ gateway: { tools: { allow: ["exec"] } } });
  expect((await scripted.invoke("exec", { command: "seq 300000 | tail -1" })).stdout).toBe("300000\n");
});

test("a start that cannot work says why", async () => {
  const start = (state, ...args) => runCli(["serve", "--state", join(folder, state), ...args], { env: SERVE_KEYS });
  const results = await Promise.all([
    runCli(["serve", "--state", join(folder, "a")]),
    start("state", "--port", "0"),
    start("b", "--host", "localhost", "--port", new URL(covey.url).port),
    start("c", "--var", "NOT_SET_ANYWHERE"),
  ]);
  const causes = ["Set COVEY_ADMIN_KEY and COVEY_MASTER_KEY", "is using", "is in use", "--var"];
  expect(results).toMatchObject(causes.map((cause) => ({ code: 1, stderr: expect.stringContaining(cause) })));
});

test("a private address is open to the operator's providers and under allowPrivateUrls, and to nobody else", async () => {
  const [plain, housed] = await Promise.all([
    covey.tenant(modelConfig(model), {}),
    covey.tenant({ agents: { defaults: { model: "house/m" } } }, { providers: ["house"], dailyCapUsd: 1 }),
  ]);
  await expect(plain.ask("WHO_plain")).rejects.toThrow("private address");
  expect(model.of("plain")).toEqual([]);
  expect(await Promise.all([tenant.ask("Hi"), housed.ask("Hi")])).toEqual(["Hello.", "Hello."]);
});

test("behind a proxy, a webhook's address is the public one", async () => {
  const chat = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void chat.close());
  await once(chat, "listening");
  const webhook = {
    url: `http://127.0.0.1:${chat.address().port}`,
    secret: `whsec_${btoa("0123456789abcdef01234567")}`,
  };
  const { key, id } = await covey.tenant({ channels: { webhook } });
  const headers = { authorization: `Bearer ${key}`, host: "covey.example.com", "x-forwarded-proto": "https" };
  const [response] = await once(
    request(`${covey.url}/v1/channels/webhook/setup`, { method: "POST", headers }).end(),
    "response",
  );
  expect(await text(response)).toContain(`https://covey.example.com/channels/${id}/webhook`);
});

test("a key of a tenant that does not exist makes no file", async () => {
  const tenants = () => readdirSync(join(stateFolder, "objects/do/covey-Tenant")).filter((it) => it.endsWith("sqlite"));
  const before = tenants();
  const stranger = support.httpHelpers(covey.url, tenant.key.replace(tenant.id, "nobody"));
  expect((await stranger.fetch("/v1/models")).status).toBe(401);
  expect(tenants()).toEqual(before);
});

test("workerd comes back after it dies, and goes on with its work", async () => {
  await tenant.say("crash", "WHO_held");
  await until(isWaiting);
  process.kill(covey.workerdPid(), "SIGKILL");
  await until(() => model.of("held")[0].aborted);
  held.open();
  await until(async () => (await answersIn(tenant, "crash")).length > 0);
  expect(await answersIn(tenant, "crash")).toMatchObject([{ text: "Released." }]);
  expect(covey.process.stderr).toContain('"event":"workerd.died","cause":"SIGKILL"');
});

test("a backup that dies in its pause lets the service go on, and a wrong token pauses nothing", async () => {
  const { port, token } = runningService(stateFolder).pause;
  const ask = async (sent) => {
    const socket = connect(port, "127.0.0.1");
    socket.write(sent);
    for await (const answer of socket) {
      await until(() => execFileSync("ps", ["-o", "stat=", "-p", `${covey.workerdPid()}`]).includes("T"));
      return answer.toString();
    }
  };
  expect([await ask("wrong"), await ask(token)]).toEqual([undefined, "paused\n"]);
  expect(await tenant.ask("Hi")).toBe("Hello.");
});

test("a backup of the running service restores elsewhere, with its secrets and its run in flight", async () => {
  held = gate();
  await tenant.say("moved", "WHO_held");
  await until(isWaiting);
  expect(await covey.cli(["backup", backup])).toMatchObject({ code: 0, stdout: expect.stringContaining("paused") });
  expect(statSync(backup).mode & 0o77).toBe(0);
  held.open();
  await until(async () => (await answersIn(tenant, "moved")).length > 0);

  expect((await runCli(["restore", backup, "--state", join(folder, "copy")])).code).toBe(0);
  const before = model.calls.length;
  const copy = await spawnServe({ stateFolder: join(folder, "copy") });
  services.push(copy);
  // No request has woken it.
  await until(() => model.calls.length > before);
  expect(model.calls.at(-1).headers.authorization).toBe("Bearer mock-model-key");
  await copy.as(tenant).expectAtRest();
  expect(await answersIn(copy.as(tenant), "moved")).toMatchObject([{ text: "Released." }]);
});

test("backup and restore replace nothing, and a damaged backup restores nothing", async () => {
  const bytes = readFileSync(backup);
  writeFileSync(join(folder, "cut"), bytes);
  truncateSync(join(folder, "cut"), bytes.length >> 1);
  writeFileSync(join(folder, "flipped"), bytes.with(-6, bytes.at(-6) ^ 1));
  const restore = (name) => runCli(["restore", join(folder, name), "--state", join(folder, `from-${name}`)]);
  const results = await Promise.all([
    covey.cli(["backup", backup]),
    covey.cli(["backup", join(stateFolder, "inside.tgz")]),
    covey.cli(["restore", backup]),
    restore("cut"),
    restore("flipped"),
  ]);
  const causes = ["--force", "outside", "not empty", "not a whole backup", "not a whole backup"];
  expect(results).toMatchObject(causes.map((cause) => ({ code: 1, stderr: expect.stringContaining(cause) })));
  for (const name of ["cut", "flipped"]) expect(readdirSync(join(folder, `from-${name}`))).toEqual(["lock"]);
});

test("workerd does not outlive a serve that is killed", async () => {
  const copy = services.at(-1);
  process.kill(copy.process.child.pid, "SIGKILL");
  await until(() => isFree(Number(new URL(copy.url).port)));
});

test("Ctrl-C lets a request in flight end, and exits with 0", async () => {
  held = gate();
  const answer = tenant.ask("WHO_held");
  await until(isWaiting);
  const exited = covey.process.kill("SIGINT");
  await until(() => covey.process.stderr.includes("service.stopping"));
  held.open();
  expect([await answer, await exited]).toEqual(["Released.", 0]);
  expect(runningService(stateFolder)).toBeUndefined();
  expect(await covey.cli(["backup", backup, "--force"])).toMatchObject({ code: 0, stderr: "" });
});
