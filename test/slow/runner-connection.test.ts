import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { lacksSandbox, makeKey, markedSleep, runnerConfig, startRunner, toolsOf } from "../runners/runner.ts";
import { httpHelpers, modelConfig, runCli, say, startCovey, startModel, until, use } from "../support/index.ts";

/** A way to the service whose connections a test can cut. */
async function startWire(url: string) {
  const sockets = new Set();
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => sockets.forEach((socket) => void socket.destroy());
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, cut };
}

const [covey, model] = await Promise.all([startCovey(), startModel(() => say("OK"))]);
afterAll(() => Promise.all([covey.close(), model.close()]));

describe.skipIf(lacksSandbox())("a runner's connection", () => {
  const open = (box = {}) => covey.tenant(modelConfig(model, runnerConfig(box)));
  async function start(...args) {
    const runner = await startRunner(...args);
    onTestFinished(runner.close);
    return runner;
  }

  test("a task waits for a runner and says so, and a command that none takes fails and never runs", async () => {
    const tenant = await open();
    model.script = ({ who, used, last }) =>
      who === "child" && used.length === 0 ? use(["exec", { command: "echo ran" }]) : say(last);
    const { runId } = await tenant.post("/v1/tasks", { task: "WHO_child" });
    await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).waitingOn === "runner");
    const why = await runCli(["tasks", "why", runId, "--url", tenant.url, "--key", tenant.key]);
    expect(why.stdout).toContain("runner, which is not connected");
    await tenant.configure(
      modelConfig(model, {
        ...runnerConfig(),
        tools: { exec: { runner: "absent" } },
        runners: { absent: { waitSeconds: 1 } },
      }),
    );
    expect((await toolsOf(tenant).exec("true")).error).toContain(
      '"absent" did not connect within 1 s, so the command was not run',
    );
    await start(tenant);
    await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).result?.includes("ran"));
    expect(await tenant.list("/v1/runners")).toMatchObject([
      { name: "absent", connected: false, commands: 0 },
      { name: "box", connected: true },
    ]);
  });

  test("a command survives a cut connection, and a runner's death makes its effect unknown", async () => {
    const tenant = await open();
    const { exec, read } = toolsOf(tenant);
    const wire = await startWire(tenant.url);
    const runner = await start(tenant, {}, { url: wire.url });
    const first = markedSleep();
    const surviving = exec(`echo once >> log; ${first.command} & until [ -e go ]; do sleep 0.02; done; echo done`);
    await until(first.count);
    wire.cut();
    await exec("touch go");
    expect(await surviving).toMatchObject({ status: "completed", stdout: "done\n" });

    const second = markedSleep();
    const dying = exec(`echo twice >> log; ${second.command}`);
    await until(second.count);
    await runner.cli.kill("SIGKILL");
    await until(() => second.count() === 0);
    const next = await start(tenant, {}, { folder: runner.folder });
    expect((await dying).error).toMatch(/restarted.*effect is unknown/);
    await exec("true");
    expect(await read("log")).toBe("once\ntwice\n");

    const third = markedSleep();
    const interrupted = exec(`echo so far; ${third.command}`);
    await until(third.count);
    expect(await next.cli.kill("SIGINT")).toBe(0);
    expect(await interrupted).toMatchObject({ stdout: "so far\n", error: expect.stringContaining("shut down") });
  });

  test("a runner's key is good for its name alone, and revoking it ends the runner and its commands", async () => {
    const tenant = await open();
    const runner = await start(tenant);
    const other = httpHelpers(tenant.url, (await makeKey(tenant, "other")).key);
    const json = { instance: "x", lastOrder: 0, running: [], reports: [] };
    const answers = await Promise.all([
      other.fetch("/v1/runners/box/exchange", { json }),
      tenant.fetch("/v1/runners/box/exchange", { json }),
      ...["/v1/runners", "/v1/sessions", "/v1/agents/main/files"].map((path) => other.fetch(path)),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
    await expect(makeKey(tenant, "Not a name")).rejects.toMatchObject({ status: 400 });

    const { command, count } = markedSleep();
    const running = toolsOf(tenant).exec(command);
    await until(count);
    await tenant.delete(`/v1/keys/${runner.keyId}`);
    expect((await running).error).toContain("revoked");
    expect([await runner.cli.exited, runner.cli.stderr]).toEqual([1, expect.stringContaining("revoked")]);
    await until(() => count() === 0);
  });

  test("a machine with no sandbox is refused without the flag, and a deleted tenant leaves no files on it", async () => {
    const tenant = await open();
    const refused = await start(tenant, {}, { env: { PATH: "/nowhere" } });
    expect([await refused.cli.exited, refused.cli.stderr]).toEqual([1, expect.stringContaining("--no-sandbox")]);
    const runner = await start(tenant, {}, { args: ["--no-sandbox"] });
    expect((await toolsOf(tenant).exec("echo $COVEY_KEY. | tee f")).stdout).toBe(".\n");
    const copies = () => readdirSync(join(runner.folder, ".covey/runners/box/workspaces"));
    expect(copies()).toHaveLength(1);
    await tenant.admin.delete(`/admin/tenants/${tenant.id}`);
    expect([await runner.cli.exited, copies()]).toEqual([1, []]);
  });
});
