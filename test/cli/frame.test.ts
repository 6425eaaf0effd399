import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { unstable_readConfig as readWranglerConfig } from "wrangler";
import { summarise } from "../../bench/measure.ts";
import { isNewEnough } from "../../bin/launcher.js";
import { wrongImports } from "../../scripts/layers.ts";
import { Client } from "../../src/cli/client.ts";
import { printable, table } from "../../src/cli/format.ts";
import { announceService } from "../../src/cli/local/state.ts";
import { COMPATIBILITY } from "../../src/cli/local/workerd.ts";
import { moduleNames } from "../../src/cli/modules.ts";
import { OBJECTS } from "../../src/cli/runtime.ts";
import { treeLines } from "../../src/cli/task-text.ts";
import { makeFolder, modelConfig, removeFolder, runCli, startModel } from "../support/index.ts";
import { refused } from "../support/providers/refused.ts";

const cwd = makeFolder();
const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  const after = Number(new URL(request.url, "http://host").searchParams.get("after"));
  if (request.url.startsWith("/proxy")) response.writeHead(502).end("<html>");
  else response.end(JSON.stringify({ data: [after + 1, after + 2], next: after < 4 ? String(after + 2) : null }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;
afterAll(() => {
  server.close();
  removeFolder(cwd);
});

test("the help and the manual name every command", async () => {
  const { code, stdout } = await runCli(["--help"]);
  const manual = readFileSync("docs/cli.md", "utf8");
  expect(code).toBe(0);
  for (const name of moduleNames("commands")) {
    expect(stdout).toMatch(new RegExp(`^  ${name} +\\w`, "m"));
    expect(manual).toContain(`\`covey ${name}`);
  }
});

test.each([
  [["taks"], 'Did you mean "tasks"?'],
  [["tasks", "--nope"], "--nope"],
  [["dev", "--port", "80a"], "--port takes a whole number from 0 to 65535"],
  [["deploy", "staging", "--dry-run"], "Too many arguments"],
  [["config", "check", "a", "b"], "Too many arguments"],
  [["pairing", "revoke", "telegram", "1", "2"], "Too many arguments"],
  [["channels", "setpu"], "Say what to do: setup."],
  [["run"], "Missing the task"],
  [["doctor", "--url", "example"], "not an http or https URL"],
])("a wrong command line, %j, exits with 2 and says why", async (args, reason) => {
  expect(await runCli(args, { cwd })).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
});

test("with no service to talk to, a command says how to get one", async () => {
  expect(await runCli(["tasks"], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining("covey dev") });
});

test("the local service's key is not sent to another address", async () => {
  const state = `${cwd}/other`;
  announceService(state, { pid: process.pid, url: "http://127.0.0.1:1", key: "local", adminKey: "local-admin" });
  const before = requests.length;
  const { code, stderr } = await runCli(["tasks", "--state", state, "--url", url]);
  expect([code, requests.length]).toEqual([2, before]);
  expect(stderr).toContain("No key for");
});

test("the client follows pages, and no further than it needs", async () => {
  const client = new Client(url, "key");
  expect(await client.list("/rows")).toEqual([1, 2, 3, 4, 5, 6]);
  expect(await client.list("/few", { state: "ended" }, 3)).toEqual([1, 2, 3]);
  expect(requests.filter((path) => path.startsWith("/few"))).toEqual(["/few?state=ended", "/few?state=ended&after=2"]);
});

test("an error page that is not JSON still gives its status", async () => {
  await expect(new Client(url, "key").get("/proxy")).rejects.toMatchObject({
    status: 502,
    message: expect.stringContaining("HTTP 502"),
  });
});

test("a model's text cannot drive the terminal or break a table", () => {
  expect(printable("a\u001b[2Jb\u001b]0;title\u0007c\r\u0008\nd")).toBe("abc\nd");
  expect(
    table([
      ["x\ny", 1],
      ["z", 22],
    ]),
  ).toBe("x y  1\nz    22");
});

test("the tree puts each task under its requester, and leaves out other trees", () => {
  const task = (label, requesterSessionKey, createdAt, more = {}) => ({
    ...{ label, sessionKey: label, requesterSessionKey, createdAt },
    ...{ state: "queued", usage: { input: 0, output: 0 }, ...more },
  });
  const tasks = [
    task("c", "root", 3),
    task("b", "a", 2, { state: "ended", outcome: "success", startedAt: 0, endedAt: 1500 }),
    task("a", "root", 1, { state: "waiting", waitingOn: "children", startedAt: 0, usage: { input: 1000, output: 9 } }),
    task("stranger", "elsewhere", 0),
  ];
  expect(treeLines(tasks, "root", 75_000)).toEqual([
    "├─ a: waiting on children, 1m15s, 1,009 tokens",
    "│  └─ b: success, 1.5s",
    "└─ c: queued",
  ]);
});

test.each([undefined, "production"])("the local runtime agrees with wrangler.toml's environment %s", (env) => {
  const config = readWranglerConfig({ config: "wrangler.toml", env });
  const objects = Object.fromEntries(config.durable_objects.bindings.map((it) => [it.name, it.class_name]));
  expect(objects).toEqual(OBJECTS);
  expect(config.migrations.flatMap((it) => it.new_sqlite_classes)).toEqual(Object.values(OBJECTS));
  expect([config.compatibility_date, config.compatibility_flags]).toEqual(Object.values(COMPATIBILITY));
});

test("the launcher tells which versions of Node will do", () => {
  const versions = ["20.20.2", "22.9.0", "22.19.0", "22.100.1", "23.1.0", "24.0.0"];
  expect(versions.filter(isNewEnough)).toEqual(["22.19.0", "22.100.1", "24.0.0"]);
});

test("the check of imports finds a core that names an extension, two extensions that meet, and a cycle", () => {
  const sound = {
    "src/extensions/defaults.ts": 'import cron from "./cron/index.ts";',
    "src/extensions/cron/index.ts": 'import { a } from "../../objects/session/spawn.ts";',
    "src/objects/session/spawn.ts": 'import {\n  a,\n} from "../lane/protocol.ts";',
  };
  const faultsWith = (file, source) => wrongImports({ ...sound, [file]: source }).join("\n");
  expect(wrongImports(sound)).toEqual([]);
  expect(faultsWith("src/http/a.ts", 'await import("../extensions/web/a.ts");')).toMatch(/only the default list/);
  expect(faultsWith("src/extensions/acp/a.ts", 'export * from "../cron/a.ts";')).toMatch(/only the default list/);
  expect(faultsWith("src/objects/lane/a.ts", 'import type { A } from "../session/a.ts";')).toMatch(/closes a cycle/);
  expect(faultsWith("src/actor/a.ts", 'import { A } from "cloudflare:workers";')).toMatch(/only durable-objects/);
});

test("the benchmark takes a system's own timer off only the rounds that include it", () => {
  const rounds = [30_500, 400, 30_300].map((backMs) => ({ outMs: 100, backMs, promptKB: 1 }));
  expect(summarise(rounds, 30_000)).toMatchObject({ backMs: 30_300, totalMs: 500 });
});

test("the scripted model refuses a tool call without its result, as providers do", async () => {
  const model = await startModel();
  const call = {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "1", type: "function", function: { name: "t", arguments: "{}" } }],
  };
  const result = { role: "tool", tool_call_id: "1", content: "" };
  const user = { role: "user", content: "hi" };
  const statusOf = async (messages) => {
    const body = JSON.stringify({ model: "m", messages: [user, ...messages] });
    return (
      await fetch(`${modelConfig(model).models.providers.mock.baseUrl}/chat/completions`, { method: "POST", body })
    ).status;
  };
  const conversations = [[call, result, user], [call], [call, user, result], [call, result, result]];
  expect(await Promise.all(conversations.map(statusOf))).toEqual([200, 400, 400, 400]);
  expect(refused.splice(0)).toHaveLength(3);
  await model.close();
});
