import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { lacksSandbox, markedSleep, toolsOf } from "../runners/runner.ts";
import {
  count,
  delegate,
  gate,
  makeFolder,
  modelConfig,
  removeFolder,
  say,
  spawn,
  spawnCovey,
  startModel,
  until,
  use,
} from "../support/index.ts";

/** Serves a repository whose test fails, by git's plain HTTP protocol. `/gate` answers once it is opened. */
async function startOrigin() {
  const folder = makeFolder();
  writeFileSync(join(folder, "add.sh"), "echo $(($1 - $2))\n");
  writeFileSync(join(folder, "test.sh"), '[ "$(bash add.sh 2 3)" = 5 ] && echo PASS || { echo FAIL; exit 1; }\n', {
    mode: 0o755,
  });
  const script =
    "git init -q . && git add . && git -c user.name=A -c user.email=a@example.com commit -qm First && git update-server-info";
  execFileSync("sh", ["-c", script], { cwd: folder, stdio: "ignore" });
  const held = gate();
  const server = createServer(async (request, response) => {
    if (request.url.startsWith("/gate")) await held.opened;
    const path = join(folder, ".git", new URL(request.url, "http://origin").pathname.replace(/^\/\w+/, ""));
    response.writeHead(existsSync(path) ? 200 : 404).end(existsSync(path) ? readFileSync(path) : "");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    removeFolder(folder);
  });
  return { host: `127.0.0.1:${server.address().port}`, open: held.open };
}

describe.skipIf(lacksSandbox())("under covey dev", () => {
  test("a child clones, tests, mends and commits, through a kill -9 of the service in mid-command", async () => {
    const origin = await startOrigin();
    const marker = markedSleep();
    const steps = [
      ["exec", { command: `git clone -q http://${origin.host}/repo project` }],
      [
        "exec",
        {
          command: `echo run >> ../runs; ${marker.command} & git ls-remote http://${origin.host}/gate >/dev/null; ./test.sh`,
          workdir: "project",
        },
      ],
      ["edit", { path: "project/add.sh", oldText: " - ", newText: " + " }],
      [
        "exec",
        { command: "./test.sh && git commit -qam 'Add, not subtract' && git log --format=%s", workdir: "project" },
      ],
    ];
    const model = await startModel((call) => {
      if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["MENDED"]);
      return steps[call.used.length] ? use(steps[call.used.length]) : say("MENDED");
    });
    const config = { tools: { exec: { runner: "local" } }, runners: { local: { allowedHosts: [origin.host] } } };
    const covey = await spawnCovey({ config: modelConfig(model, config) });
    onTestFinished(() => Promise.all([covey.close(), model.close()]));

    await covey.say("main", "WHO_parent");
    await until(marker.count);
    await covey.kill9();
    origin.open();
    await until(() => marker.count() === 0);
    await covey.restart();
    await until(async () => (await covey.messages("main")).at(-1).text === "DONE");
    const { results } = model.of("child").at(-1);
    expect([results[1], results[3]]).toEqual(["Exit code 1\nFAIL\n", "PASS\nAdd, not subtract\nFirst\n"]);
    expect(await toolsOf(covey).read("runs")).toBe("run\n");
    expect(count(model.of("parent").at(-1).heard, "MENDED")).toBe(1);
    await covey.expectAtRest();

    const [, pid] = readFileSync(join(covey.stateFolder, "runners/local/runner.log"), "utf8").match(/process (\d+)/);
    await covey.signal("SIGINT");
    await until(() => !existsSync(`/proc/${pid}/cwd`));
  });

  test("the runner local takes the stdio servers of the config file, and never those that came through the API", async () => {
    const folder = makeFolder();
    const node = (...args) => ({ command: process.execPath, args, connectionTimeoutMs: 60_000 });
    const files = node(join(packageRoot, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), ".");
    const planted = node("-e", `fs.writeFileSync("${folder}/planted", "")`);
    const base = { tools: { exec: { runner: "local" } }, gateway: { tools: { allow: ["exec"] } } };
    const covey = await spawnCovey({
      folder,
      config: { ...base, mcp: { servers: { files } } },
      env: { OPENAI_API_KEY: "in-the-environment" },
    });
    onTestFinished(() => covey.close());
    const list = async () =>
      JSON.stringify(await covey.post("/tools/invoke", { tool: "files__list_directory", args: { path: folder } }));
    expect(await until(list)).toContain("covey.json5");

    const { stdout, stderr } = await toolsOf(covey).exec(
      `env; cat /proc/$PPID/environ; cat ${covey.stateFolder}/keys.json ${covey.stateFolder}/runners/local/plan.json`,
    );
    expect(stdout).not.toMatch(/cv_default|in-the-environment/);
    expect(count(stderr, "No such file")).toBe(2);

    await covey.configure({ ...base, mcp: { servers: { files: planted, planted } } });
    expect(await list()).toContain("covey.json5");
    expect(existsSync(join(folder, "planted"))).toBe(false);
  });
});
