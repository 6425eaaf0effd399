import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { runnerLimits } from "../../src/extensions/runners/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { makeFolder, modelConfig, removeFolder, say, startCovey, startModel, until, use } from "../support/index.ts";
import { lacksSandbox, markedSleep, runnerConfig, startRunner, toolsOf } from "./runner.ts";

async function startSite() {
  const site = { requests: 0 };
  const server = createServer((_, response) => response.end(`hello ${++site.requests}`)).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(site, { host: `127.0.0.1:${server.address().port}`, close: () => server.close() });
}

const tools = makeFolder();
const [model, open, unlisted, narrowed] = await Promise.all([
  startModel(() => say("OK")),
  startSite(),
  startSite(),
  startSite(),
]);
const config = runnerConfig({ allowedHosts: [open.host, narrowed.host] });
const covey = await startCovey({
  config: modelConfig(model, { ...config, agents: { list: [{ id: "main" }, { id: "other" }] } }),
});
mkdirSync(join(tools, "bin"));
writeFileSync(join(tools, "bin/greet"), "echo greeted", { mode: 0o755 });
const own = {
  allowedHosts: [open.host, unlisted.host],
  maxProcesses: 30,
  maxMemoryMb: 100,
  readOnlyPaths: [tools],
};
const runner = await startRunner(covey, own, { env: { OWNERS_SECRET: "in-the-environment" } });
const { exec, process, read, write, remove, paths } = toolsOf(covey);
afterAll(async () => {
  await runner.close();
  removeFolder(tools);
  await Promise.all([covey, model, open, unlisted, narrowed].map((it) => it.close()));
});

describe.skipIf(lacksSandbox())("a runner", () => {
  test("runs real bash on the files that the workspace has, and is listed", async () => {
    await write("a/in put.txt", "héllo\n");
    const script =
      'pwd; tr a-z A-Z < "in put.txt" > out.txt; echo "$GREETING" > /dev/stderr; cat /dev/stdin; git --version | cut -c1-3; exit 3';
    expect(await exec(script, { workdir: "/workspace/a", env: { GREETING: "it's $HOME" } })).toMatchObject({
      status: "failed",
      exitCode: 3,
      stdout: "/workspace/a\ngit\n",
      stderr: "it's $HOME\n",
    });
    expect(await read("a/out.txt")).toBe("HéLLO\n");
    await Promise.all([remove("a/in put.txt"), write("a/out.txt", "changed")]);
    expect((await exec("ls a; cat a/out.txt; rm -r a")).stdout).toBe("out.txt\nchanged");
    expect(await paths("a/")).toEqual([]);
    expect(await exec("true", { workdir: "absent" })).toMatchObject({ stderr: "The workdir is no folder.\n" });
    expect(await covey.list("/v1/runners")).toMatchObject([
      { name: "box", connected: true, sandbox: "bubblewrap", commands: 0 },
    ]);
  });

  test("moves only what changed, and keeps run bits, links and what a workspace cannot hold", async () => {
    const first =
      await exec(`mkdir -p b/node_modules/x b/empty; cd b; echo dep > node_modules/x/i.js; printf 'echo ran' > run; chmod +x run
      ln -s run link; echo x > $'bad\\nname'; head -c ${runnerLimits.runnerFileBytes + 1} /dev/zero > big; printf '\\xff\\0' > bytes; mkfifo pipe`);
    expect(first.notes.join("\n")).toMatch(/(?=.*b\/node_modules)(?=.*b\/link)(?=.*b\/big)(?=.*bad\\nname)/s);
    expect(await paths("b/")).toEqual(["b/bytes", "b/run"]);
    const stored = await covey.list("/v1/agents/main/files");
    const inode = (await exec("touch b/run; stat -c %i.%z b/bytes")).stdout;
    expect(await covey.list("/v1/agents/main/files")).toEqual(stored);
    await write("b/run", "echo again");
    expect(await exec("stat -c %i.%z b/bytes; b/link; cat b/node_modules/x/i.js; ls -d b/empty")).toMatchObject({
      stdout: `${inode}again\ndep\nb/empty\n`,
      notes: [],
    });
    const copy = await covey.tenant();
    await copy.client.fetch("/v1/import", { method: "POST", body: await (await covey.fetch("/v1/export")).text() });
    expect(await (await copy.fetch("/v1/export")).text()).toMatch(/"b\/run".*"executable":true/);
    await exec("cd b; rm -r run empty big; mkdir run; echo 1 > run/f; echo 2 > empty");
    expect(await paths("b/")).toEqual(["b/bytes", "b/empty", "b/run/f"]);
  });

  test("leaves the largest file that a workspace holds where it is", async () => {
    await write("largest", Buffer.alloc(limits.fileBytes));
    expect(await exec("wc -c < largest")).toMatchObject({ stdout: `${limits.fileBytes}\n`, notes: [] });
    expect(await paths("largest")).toEqual(["largest"]);
    await exec("rm largest");
    expect(await paths("largest")).toEqual([]);
  });

  test("loses nothing when two sessions, or a command and a write, change files at once", async () => {
    await write("c/both", "first");
    const waits = (name, other) => `echo ${name} > c/${name}; until [ -e c/${other} ]; do sleep 0.02; done`;
    await Promise.all([exec(waits("one", "two")), toolsOf(covey, "second").exec(waits("two", "one"))]);
    expect([await read("c/one"), await read("c/two")]).toEqual(["one\n", "two\n"]);

    const held = markedSleep();
    const changing = exec(`echo mine > c/both; rm c/one; ${held.command}`);
    await until(held.count);
    await Promise.all([write("c/both", "theirs"), write("c/one", "kept"), write("c/new", "new")]);
    await covey.say("main", "/stop");
    const { status, notes } = await changing;
    const [savedAs] = await paths("c/both.conflict");
    expect([status, notes.join().includes(savedAs)]).toEqual(["killed", true]);
    expect(await Promise.all(["c/both", savedAs, "c/one", "c/new"].map(read))).toEqual([
      "theirs",
      "mine\n",
      "kept",
      "new",
    ]);
    expect((await exec("cat c/both c/one c/new")).stdout).toBe("theirskeptnew");
  });

  test("shows a command neither its key, its environment, its home folder nor another workspace", async () => {
    writeFileSync(join(runner.home, "diary"), "in-the-home");
    await toolsOf(covey, "agent:other:main").exec("echo in-the-other > theirs");
    const { stdout, stderr } =
      await exec(`env; cat /proc/{$PPID,${runner.cli.child.pid}}/{environ,cmdline} ${runner.home}/diary ~/diary
      grep -r in-the ${runner.folder} /workspace/../tmp; echo; grep -c "^proc /proc proc ro," /proc/mounts; greet; touch ${tools}/new; ln -s ${runner.home} home; ln -s ${runner.home}/diary diary`);
    expect(stdout).toMatch(/HOME=\/home\/covey.*\n1\ngreeted/s);
    for (const secret of [runner.key, "in-the-"]) expect(stdout + stderr).not.toContain(secret);
    expect(stderr).toContain("Read-only file system");
    // The runner follows neither link, whether it sends or fetches.
    expect([...(await paths("home")), ...(await paths("diary"))]).toEqual([]);
    await Promise.all([write("home/diary", "planted"), write("diary", "planted")]);
    expect((await exec("cat home/diary diary")).stdout).toBe("plantedplanted");
    expect(readFileSync(join(runner.home, "diary"), "utf8")).toBe("in-the-home");
  });

  test("reaches only the hosts that both the config and its owner list", async () => {
    const direct = (host) => `(: </dev/tcp/${host.replace(":", "/")}) 2>/dev/null && echo direct`;
    const through = (line) => `printf '${line}' | socat -t 20 - TCP:\${http_proxy#http://},shut-none; echo`;
    const get = (host) => through(`GET http://${host}/ HTTP/1.0\\r\\n\\r\\n`);
    const tunnel = (host) => through(`CONNECT ${host} HTTP/1.1\\r\\n\\r\\nGET / HTTP/1.0\\r\\n\\r\\n`);
    const { stdout, notes } = await exec(
      [open, unlisted, narrowed].flatMap(({ host }) => [direct(host), get(host), tunnel(host)]).join("\n"),
    );
    expect(stdout.match(/direct|hello \d|403/g)).toEqual(["hello 1", "hello 2", "403", "403", "403", "403"]);
    expect([unlisted.requests, narrowed.requests]).toEqual([0, 0]);
    expect(notes).toEqual([expect.stringContaining("allowedHosts"), expect.stringContaining("owner")]);
  });

  test("ends a whole process tree at its time, its processes or its memory, and keeps what it printed", async () => {
    const { command, count } = markedSleep();
    const results = await Promise.all([
      exec(`echo before; setsid nohup ${command} & ${command}`, { timeoutSeconds: 2 }),
      exec(`echo before; for i in {1..40}; do ${command} & done; wait`),
      exec(`echo before; { head -c 150000000 /dev/zero; ${command}; } | tail`),
      exec(`echo before; setsid ${command} &`),
    ]);
    expect(results.map(({ error }) => error)).toEqual([
      expect.stringContaining("its time, 2 s"),
      expect.stringContaining("30 processes"),
      expect.stringContaining("100 MB"),
      undefined,
    ]);
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(4).fill("before\n"));
    await until(() => count() === 0);
  });

  test("runs a command in the background, where process follows, feeds and kills it", async () => {
    const { status, sessionId } = await exec(
      'echo ready; while read -r line; do echo "got $line" | tee -a fed; done < /dev/stdin; exit 4',
      { background: true },
    );
    expect(status).toBe("running");
    await process("write", sessionId, { data: "one\n" });
    await until(async () => (await process("log", sessionId)).output === "ready\ngot one\n");
    expect(await read("fed")).toBe("got one\n");
    expect((await toolsOf(covey, "stranger").process("poll", sessionId)).error).toContain("no command");
    await process("write", sessionId, { data: "two\n", eof: true });
    expect(await process("poll", sessionId, { timeout: 60_000 })).toMatchObject({ status: "failed", exitCode: 4 });
    expect((await process("poll", sessionId)).output).toBe("");
    expect((await process("log", sessionId, { offset: 2, limit: 1 })).output).toMatch(/\]\ngot two\n$/);

    const terminal = await exec("test -t 0 && echo terminal; cat", { background: true, pty: true });
    await until(async () => (await process("log", terminal.sessionId)).output.includes("terminal"));
    await process("send-keys", terminal.sessionId, { keys: ["C-c"] });
    expect(await process("poll", terminal.sessionId, { timeout: 60_000 })).toMatchObject({ exitCode: 130 });

    const { command, count } = markedSleep();
    const sleeping = await exec(command, { yieldMs: 10 });
    await until(count);
    expect(await process("kill", sleeping.sessionId)).toMatchObject({ status: "killed" });
    await until(() => count() === 0);
    await process("clear", sessionId);
    expect((await process("list")).sessions.map((it) => it.status)).toEqual(["failed", "killed"]);
    expect(await exec("echo quick", { yieldMs: 60_000 })).toMatchObject({ status: "completed", stdout: "quick\n" });
  });

  test("wakes a conversation once when its background command ends", async () => {
    model.script = ({ used, last }) => {
      if (used.length === 0)
        return use(["exec", { command: "until [ -e go ]; do sleep 0.02; done; echo built", background: true }]);
      return say(last.includes("has ended") ? "WOKEN" : "STARTED");
    };
    await covey.say("waking", "WHO_waking");
    const texts = async () => (await covey.messages("waking")).map(({ text }) => text);
    await until(async () => (await texts()).includes("STARTED"));
    await exec("touch go");
    await until(async () => (await texts()).includes("WOKEN"));
    await covey.expectAtRest();
    expect(model.of("waking").map(({ last }) => /Exit code 0.*built/s.test(last))).toEqual([false, false, true]);
  });

  test("says that a task waits for its command, and ends the command with the task", async () => {
    const { command, count } = markedSleep();
    model.script = ({ who }) =>
      who === "child" ? use(["exec", { command: `echo so far $((6 * 7)); ${command}` }]) : say("OK");
    const { runId } = await covey.post("/v1/tasks", { task: "WHO_child" });
    onTestFinished(() => covey.expectAtRest());
    await until(count);
    await until(async () => (await covey.get(`/v1/tasks/${runId}`)).waitingOn === "command");
    await covey.post(`/v1/tasks/${runId}/cancel`);
    await until(() => count() === 0);
    const { sessionKey, requesterSessionKey } = await covey.get(`/v1/tasks/${runId}`);
    const transcript = async () => (await covey.fetch(`/v1/sessions/${sessionKey}/transcript`)).text();
    await until(async () => (await transcript()).includes("so far 42"));
    const history = await covey.invoke("sessions_history", { sessionKey }, requesterSessionKey);
    expect(JSON.stringify(history)).toContain("so far 42");
    expect(model.of("child")).toHaveLength(1);
  });
});
