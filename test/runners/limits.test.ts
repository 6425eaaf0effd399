import { EventEmitter, once } from "node:events";
import { mkdirSync, readdirSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { forUser, sessionAddress, TENANT } from "../../src/actor/address.ts";
import readMcpServers from "../../src/extensions/mcp/cli/offers/mcpServers.ts";
import { mcpLimits } from "../../src/extensions/mcp/limits.ts";
import { parseRunnerConfig } from "../../src/extensions/runners/cli/config.ts";
import { stayConnected } from "../../src/extensions/runners/cli/connection.ts";
import { Copies } from "../../src/extensions/runners/cli/files/copies.ts";
import { keepWhatOverflows, scan } from "../../src/extensions/runners/cli/files/scan.ts";
import { Tree } from "../../src/extensions/runners/cli/files/tree.ts";
import { Job } from "../../src/extensions/runners/cli/job.ts";
import { addressesOf } from "../../src/extensions/runners/cli/sandbox/hosts.ts";
import { Slots } from "../../src/extensions/runners/cli/slots.ts";
import { dial } from "../../src/extensions/runners/hub/programs.ts";
import { runnerLimits } from "../../src/extensions/runners/limits.ts";
import { hubAddress, readStatus, startCommand } from "../../src/extensions/runners/protocol.ts";
import { limits } from "../../src/limits/index.ts";
import { invokeTool } from "../../src/objects/session/requests/invoke.ts";
import { hasStored } from "../../src/objects/tenant/stored-bytes.ts";
import { timed } from "../limits/timed.ts";
import { MAIN } from "../simulation/world/client.ts";
import { Runner } from "../simulation/world/runner.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { runnerConfig } from "./runner.ts";

function newFolder() {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  return folder;
}

function withRunner(title, run) {
  timed(title, runnerConfig(), async (scene) => {
    const runner = new Runner(scene.world, scene.client);
    await scene.world.finish(runner.start());
    await run({ ...scene, runner, exec: (more = {}) => scene.user.invoke(MAIN, "exec", { command: "make", ...more }) });
  });
}

withRunner("a command's time is lowered to the limit", async ({ runner, exec }) => {
  await exec({ timeoutSeconds: runnerLimits.runnerCommandSeconds + 1 });
  expect(runner.ledger[0].command.timeoutMs).toBe(runnerLimits.runnerCommandSeconds * 1000);
});

withRunner("too many variables, or one with a bad name, are refused", async ({ runner, exec }) => {
  expect((await exec({ env: { A: "x".repeat(runnerLimits.runnerEnvChars) } })).error).toContain("env");
  expect((await exec({ env: { "A;B": "x" } })).error).toContain("env");
  expect(runner.ledger).toEqual([]);
});

withRunner("a session runs only so many commands, and forgets the oldest", async ({ world, user, runner, exec }) => {
  runner.takesMs = () => 60_000;
  for (let count = 0; count < runnerLimits.sessionCommands; count++) await exec({ background: true });
  expect((await exec()).error).toContain("are running");
  await world.rest();
  await exec({ background: true });
  await world.rest();
  expect((await user.invoke(MAIN, "process", { action: "list" })).sessions).toHaveLength(runnerLimits.sessionCommands);
});

timed("only so many commands wait for a runner", runnerConfig(), async ({ world, client, user }) => {
  await user.say(MAIN, "Hello.");
  const { actor } = client.objectOf(MAIN).wake();
  for (let id = 0; id < runnerLimits.runnerCommands; id++)
    actor.send(hubAddress("box"), startCommand, { id: `${id}`, command: {}, workspace: "" });
  await world.pass(5000);
  expect((await user.invoke(MAIN, "exec", { command: "make" })).error).toContain("commands already");
});

withRunner("one user cannot fill a runner's queue", async ({ user, runner }) => {
  runner.takesMs = () => 3_600_000;
  const { runnerUserCommands, sessionCommands } = runnerLimits;
  const exec = async (id, key) => {
    const address = forUser(sessionAddress(`agent:main:${key}`), { id, generation: 0 });
    return (await user.ask(address, invokeTool, { tool: "exec", args: { command: "make", background: true } })).details;
  };
  for (let count = 0; count < runnerUserCommands; count++) await exec("ann", Math.floor(count / sessionCommands));
  expect((await exec("ann", "another")).error).toContain("commands of this user");
  expect(await exec("bob", "another")).toMatchObject({ status: "running" });
});

timed("commands that wait for a runner count as stored", runnerConfig(), async ({ world, client }) => {
  const counted = () => hasStored(client.objectAt(TENANT).wake().actor, hubAddress("box"));
  const failing = client.invoke(MAIN, "exec", { command: "make" });
  await world.pass(5000);
  expect(counted()).toBe(true);
  await world.finish(failing);
  await world.rest();
  expect(counted()).toBe(false);
});

timed("a program of an absent runner is refused in time", runnerConfig(), async ({ world, client, user, now }) => {
  await user.ask(hubAddress("box"), readStatus);
  const startMs = now();
  const answer = await world.finish(
    dial(client.objectAt(hubAddress("box")).wake().actor, new Request("https://hub/?program={}")),
  );
  expect([answer.status, now() - startMs]).toEqual([503, runnerLimits.runnerDialMs]);
});

/** Runs a command with no sandbox and no service, and gives its report. */
async function run(script, own = {}, slots = new Slots(() => 1), sync = async () => {}) {
  const folder = newFolder();
  const { settings } = await parseRunnerConfig({ sandbox: false, ...own }, folder);
  const copy = { files: folder, home: folder, temp: folder, sync };
  const around = {
    settings,
    privateFolders: [],
    slots,
    openCopy: () => copy,
    remoteFiles() {},
  };
  const command = { script, workdir: "", env: {}, timeoutMs: 60_000, allowedHosts: [] };
  return new Promise((report) => new Job(command, { ...around, report }));
}

test("a long output keeps its start and its end", async () => {
  const { stdout } = await run(`echo first; yes | head -c ${runnerLimits.runnerOutputChars}; echo last`);
  expect(stdout).toMatch(/^first\n.*left out.*last\n$/s);
  expect(stdout.length).toBeLessThanOrEqual(runnerLimits.runnerOutputChars);
});

test("a command that prints too much is ended", async () => {
  const { ending } = await run(`yes | head -c ${2 * runnerLimits.runnerPrintedBytes}`);
  expect(ending.message).toContain("printed over");
});

test("only the first notes on a command are kept", async () => {
  const { notes } = await run("true", {}, undefined, async (_, note) => {
    for (let count = 0; count < 1000; count++) note(`${count}`);
  });
  expect(notes).toEqual([..."0123456789", "There were more such notes."]);
});

test("the owner's maxSeconds and maxCommands hold", async () => {
  const slots = new Slots(() => 1);
  const reports = await Promise.all([
    run("sleep 60", { maxSeconds: 0.6 }, slots),
    run("echo ran", { maxSeconds: 0.1 }, slots),
  ]);
  expect(reports.map(({ ending }) => ending.message)).toEqual([
    expect.stringContaining("0.6 s"),
    expect.stringContaining("not run"),
  ]);
  await expect(parseRunnerConfig({ allowedHost: [] }, ".")).rejects.toThrow('no setting "allowedHost"');
});

test("a file that is too large stays on the runner, and so does a whole folder with no room", () => {
  const folder = newFolder();
  mkdirSync(join(folder, "many"));
  for (const name of ["big", "small", "many/1", "many/2"]) writeFileSync(join(folder, name), "");
  truncateSync(join(folder, "big"), runnerLimits.runnerFileBytes + 1);
  const local = scan(new Tree(folder), () => false);
  const remote = Array.from({ length: limits.workspaceEntries - 3 }, (_, index) => ({
    path: `${index}`,
    sizeBytes: 1,
  }));
  keepWhatOverflows(local, remote, () => false);
  expect([[...local.found.keys()], [...local.kept.keys()]]).toEqual([["small"], ["big", "many"]]);
});

test("a new folder is read only until it is plain that it has no room", () => {
  const stats = (isFolder) => ({ isFile: () => !isFolder, isDirectory: () => isFolder, size: 0 });
  const thousand = (isFolder) => Array.from({ length: 1000 }, (_, index) => [`${index}`, stats(isFolder)]);
  const list = (folder) => (folder ? thousand(folder === "huge") : [["huge", stats(true)]]);
  const local = scan({ list }, () => false);
  expect(local.found.size).toBeLessThan(2 * limits.workspaceEntries);
  keepWhatOverflows(local, [], () => false);
  expect([local.found.size, [...local.kept.keys()]]).toEqual([0, ["huge"]]);
});

test("a copy that no command has used for long is removed", () => {
  const folder = newFolder();
  for (const name of ["old", "used"]) new Copies(folder).open(name, () => {});
  const longAgo = new Date(Date.now() - runnerLimits.runnerKeepMs - 1000);
  utimesSync(join(folder, "workspaces/old"), longAgo, longAgo);
  new Copies(folder);
  expect(readdirSync(join(folder, "workspaces"))).toEqual(["used"]);
});

test("a runner gives up a connection that answers no ping", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, autoPong: false });
  await once(server, "listening");
  const [stop, events] = [new AbortController(), new EventEmitter()];
  onTestFinished(() => {
    vi.useRealTimers();
    stop.abort();
    server.close();
  });
  const open = vi.fn(() => new WebSocket(`ws://127.0.0.1:${server.address().port}`));
  stayConnected(open, { opened: () => events.emit("open"), heard() {}, lost() {} }, stop.signal).catch(() => {});
  await once(events, "open");
  vi.advanceTimersByTime(2 * runnerLimits.runnerPingMs);
  expect(open.mock.results[0].value.readyState).toBe(WebSocket.CLOSING);
  await once(events, "open");
});

test("a runner starts only so many MCP servers", async () => {
  const offers = readMcpServers({ echo: { command: "cat" } }, ".");
  onTestFinished(() => offers.close());
  const serve = () =>
    offers.serve("echo", {}, (use) => use(Object.assign(new EventEmitter(), { readyState: 3, close() {} })));
  for (let count = 0; count < mcpLimits.mcpProcesses; count++) await serve();
  await expect(serve()).rejects.toMatchObject({ status: 429 });
});

test.each([
  [["127.0.0.1"], true, undefined, true],
  [["127.0.0.1"], false, undefined, false],
  [["127.0.0.1"], false, ["127.0.0.1:81"], true],
  [["127.0.0.1:82"], true, undefined, false],
  [["*"], true, undefined, false],
  [["*"], true, ["*"], false],
  [["*"], true, [], false],
])(
  "a private address under %j, with private URLs %s and the owner's %j, is allowed: %s",
  async (allowedHosts, allowPrivate, ownersHosts, isAllowed) => {
    const [{ status }] = await Promise.allSettled([
      addressesOf({ allowedHosts, allowPrivate, ownersHosts }, "127.0.0.1", 81),
    ]);
    expect(status).toBe(isAllowed ? "fulfilled" : "rejected");
  },
);
