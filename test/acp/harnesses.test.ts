import { once } from "node:events";
import { createServer } from "node:http";
import { agent } from "@agentclientprotocol/sdk";
import { createNodeWebSocketUpgradeHandler } from "@agentclientprotocol/sdk/experimental/node";
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { loadConfig } from "../../src/cli/config.ts";
import { acpLimits } from "../../src/extensions/acp/limits.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { delegate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { acpConfig, HARNESS_KEY, harnessTasks, startBridge, TOKEN } from "./bridge.ts";

const [covey, bridge, model] = await Promise.all([startCovey(), startBridge(), startModel(() => say("NOTED"))]);
afterAll(() => Promise.all([covey.close(), bridge.close(), model.close()]));
beforeEach(() => {
  bridge.forget();
  model.script = () => say("NOTED");
});

async function open(acp = {}, config = {}) {
  const tenant = await covey.tenant(modelConfig(model, { acp: acpConfig(bridge, acp), ...config }));
  onTestFinished(async () => {
    await tenant.expectAtRest();
    await until(() => bridge.running().length === 0);
  });
  const tasks = harnessTasks(tenant);
  return {
    ...tenant,
    ...tasks,
    run: async (text, more) => tasks.ended(await tasks.start(text, more)),
    spawn: (task, more = {}, from = "main") =>
      tenant.invoke("sessions_spawn", { task, runtime: "acp", agentId: "scripted", ...more }, from),
    holds: (key, text) => until(async () => JSON.stringify(await tasks.transcript(key)).includes(text)),
  };
}

const prompted = (count = 1) => until(() => bridge.prompts().length >= count);

test("the SDK's example agent takes a task, is steered and is cancelled, and leaves no process", async () => {
  const tenant = await open({ defaultAgent: "example" });
  model.script = (call) =>
    call.who === "parent" ? delegate(call, [spawn("tidy up", { runtime: "acp" })], ["skip the config"]) : say("NOTED");

  const steer = async () => {
    const { runId, childSessionKey } = await tenant.spawn("tidy up", { agentId: "example" }, "steering");
    await tenant.holds(childSessionKey, "I'll help you");
    await tenant.invoke("subagents", { action: "steer", target: runId, message: "only the README" }, "steering");
    expect(await tenant.ended({ runId })).toMatchObject({ outcome: "success" });
    const texts = (await tenant.messages(childSessionKey)).map(({ text }) => text);
    // It starts again on each prompt, and the first never got to its end.
    const afterSteer = texts.slice(texts.indexOf("only the README") + 1);
    expect(afterSteer[0]).toContain("I'll help you");
    expect(texts.filter((text) => text.includes("I'll skip"))).toEqual([afterSteer.at(-1)]);
  };
  const cancel = async () => {
    const task = await tenant.start("tidy up", { agentId: "example" });
    await tenant.holds(task.sessionKey, "I'll help you");
    expect(bridge.running()).not.toEqual([]);
    await tenant.post(`/v1/tasks/${task.runId}/cancel`);
    expect(await tenant.ended(task)).toMatchObject({ outcome: "killed" });
  };
  const [answer] = await Promise.all([tenant.ask("WHO_parent"), steer(), cancel()]);
  expect(answer).toBe("DONE");
  expect(bridge.running()).toEqual([]);

  const { heard } = model.of("parent").at(-1);
  expect(heard).toContain("Permission requests denied by acp.permissionMode: 1.");
  const entries = await tenant.transcript(heard.match(/agent:example:acp:[\w-]+/)[0]);
  expect(entries.filter(({ role }) => role === "tool")).toMatchObject([
    { name: "read", isError: false, parts: [{ text: expect.stringContaining("# My Project") }] },
    { name: "edit", isError: true, parts: [{ text: expect.stringContaining("Permission denied") }] },
  ]);
});

test("a wrong token is refused, and starts nothing", async () => {
  const tenant = await open({ backends: { laptop: { url: bridge.url, token: "not-the-token-of-it" } } });
  const task = await tenant.run("hello");
  expect(task).toMatchObject({ outcome: "error", lastError: expect.stringMatching(/HTTP 401.*token/) });
  expect(task.lastError).not.toContain("not-the-token-of-it");
  expect(bridge.sent("started")).toEqual([]);
});

test("harnesses that stream at once each keep their whole text, in order", async () => {
  const tenant = await open();
  const tasks = await Promise.all(Array.from({ length: 4 }, () => tenant.run("COUNT")));
  const counted = Array.from({ length: 300 }, (_, count) => `${count},`).join("");
  for (const { result } of tasks) expect(result.split("\n")[0]).toBe(counted);
  expect(bridge.sent("started").flat()).not.toContain("COVEY_BRIDGE_TOKEN");
});

test.each([
  [{}, ["reject_once", "reject_once"]],
  [{ permissionMode: "approve-reads" }, ["allow_once", "reject_once"]],
  [{ permissionMode: "approve-all" }, ["allow_once", "allow_once"]],
])("under %j a read and an edit get %j", async (acp, answers) => {
  expect(await (await open(acp)).run("ASK")).toMatchObject({ outcome: "success" });
  expect(bridge.sent("permission")).toEqual(answers);
});

test("the permission settings of OpenClaw's acpx plugin apply, and can fail the run", async () => {
  const config = { permissionMode: "approve-reads", nonInteractivePermissions: "fail" };
  const tenant = await open({}, { plugins: { entries: { acpx: { config } } } });
  expect(await tenant.run("ASK")).toMatchObject({
    outcome: "error",
    lastError: expect.stringContaining("edit a file"),
  });
});

test("a run that fails names the cause", async () => {
  const tenant = await open(
    {},
    {
      agents: {
        list: [{ id: "main" }, { id: "out", runtime: { type: "acp", acp: { agent: "scripted", cwd: ".." } } }],
      },
    },
  );
  const causes = [
    ["CRASH", {}, /exited with code 3.*out of memory/],
    ["LOGIN", {}, /Authentication required\nSign in/],
    ["REFUSE", {}, /refused the task/],
    [`FLOOD ${acpLimits.harnessTextChars + 1}`, {}, /more than 1000000 characters/],
    [`FLOOD ${acpLimits.harnessMessageBytes}`, {}, /broke off.*byte limit/],
    ["hello", { agentId: "missing" }, /could not be started.*ENOENT/],
    ["hello", { agentId: "claude" }, /no harness "claude". It has: example/],
    ["hello", { agentId: "out" }, /is not a folder in/],
    ["hello", { resumeSessionId: "unknown" }, /could not resume the session "unknown"/],
    ["hello", { agentId: "forgetful", resumeSessionId: "any" }, /cannot resume/],
  ];
  const tasks = await Promise.all(causes.map(([text, more]) => tenant.run(text, more)));
  expect(tasks).toMatchObject(
    causes.map(([, , cause]) => ({ outcome: "error", lastError: expect.stringMatching(cause) })),
  );
  expect(JSON.stringify(tasks)).not.toContain(HARNESS_KEY);
});

test("a steer cancels the prompt and is sent once, without the task", async () => {
  const tenant = await open();
  const { runId } = await tenant.spawn("HOLD on");
  await prompted();
  await tenant.invoke("subagents", { action: "steer", target: runId, message: "turn left" });
  expect((await tenant.ended({ runId })).result).toContain("HARNESS heard left");
  expect(bridge.prompts()).toEqual([
    "HOLD on",
    expect.stringMatching(/^\[Runtime\] You were interrupted.*\n\nturn left$/),
  ]);
});

test("a timeout cancels the harness, and hands over what it was saying", async () => {
  const tenant = await open();
  // On a busy machine the time can run out before the harness has started.
  let runTimeoutSeconds = 0.5;
  const task = await until(async () => {
    runTimeoutSeconds *= 2;
    bridge.forget();
    const ended = await tenant.run("HOLD", { runTimeoutSeconds });
    return JSON.stringify(await tenant.transcript(ended.sessionKey)).includes("Half done") && ended;
  }, 60_000);
  expect(task).toMatchObject({ outcome: "timeout", result: expect.stringContaining("Partial work:\nHalf done.") });
  expect(bridge.sent("session/cancel")).toHaveLength(1);
});

test.each([
  ["lane", {}, { agents: { defaults: { subagents: { maxConcurrent: 1 } } } }],
  ["harness", { maxConcurrentSessions: 1 }, {}],
])("a second harness waits on the %s until the first is stopped", async (waitingOn, acp, config) => {
  const tenant = await open(acp, config);
  const first = await tenant.start("HOLD");
  await prompted();
  const second = await tenant.start("second");
  await until(async () => (await tenant.task(second.runId)).waitingOn === waitingOn);
  expect(bridge.prompts()).toEqual(["HOLD"]);
  await tenant.post(`/v1/tasks/${first.runId}/cancel`);
  expect(await tenant.ended(second)).toMatchObject({ outcome: "success" });
  expect(bridge.sent("session/cancel")).toHaveLength(1);
});

test("a result names its session, and resumeSessionId goes on from it without its replay", async () => {
  const tenant = await open();
  const [, resumeSessionId] = (await tenant.run("first")).result.match(/resumeSessionId "(.+)"/);
  expect((await tenant.run("second", { resumeSessionId })).result).toMatch(/^HARNESS heard second/);
  expect(bridge.sent("session/prompt").map(({ sessionId }) => sessionId)).toEqual([resumeSessionId, resumeSessionId]);
});

test("an agent's entry chooses the harness and its folder, and the spawn its model and the result's type", async () => {
  const coder = { id: "coder", runtime: { type: "acp", acp: { agent: "scripted", cwd: "below" } } };
  const tenant = await open({}, { agents: { list: [{ id: "main", subagents: { allowAgents: ["coder"] } }, coder] } });
  const accepted = await tenant.invoke("sessions_spawn", {
    task: "go",
    agentId: "coder",
    model: "maker/big",
    thinking: "high",
  });
  expect(accepted.childSessionKey).toMatch(/^agent:coder:acp:/);
  expect(accepted.warning).toBeUndefined();
  expect((await tenant.ended(accepted)).result).toContain('offers no thinking level "high"');
  expect(bridge.sent("session/new")).toMatchObject([{ cwd: expect.stringMatching(/\/below$/) }]);
  expect(bridge.sent("session/set_config_option")).toMatchObject([{ configId: "m", value: "big" }]);
  expect((await tenant.run("go", { outputSchema: { type: "object", required: ["ok"] } })).result).toBe('{"ok":true}');
});

test("a fallback takes the task when the first backend refuses", async () => {
  const backends = { down: { url: bridge.url }, up: { url: bridge.url, token: TOKEN } };
  expect(await (await open({ backends, fallbacks: ["up"] })).run("go")).toMatchObject({ outcome: "success" });
});

test("the SDK's own WebSocket server is a backend, whose session is resumed when the connection drops", async () => {
  const sockets = new WebSocketServer({ noServer: true });
  const resumed = [];
  const app = agent()
    .onRequest("initialize", () => ({ protocolVersion: 1, agentCapabilities: { sessionCapabilities: { resume: {} } } }))
    .onRequest("session/new", () => ({ sessionId: "only" }))
    .onRequest("session/resume", ({ params }) => resumed.push(params) && {})
    .onRequest("session/prompt", () => {
      if (resumed.length === 0) for (const socket of sockets.clients) socket.terminate();
      return { stopReason: "end_turn" };
    });
  const server = createServer().on(
    "upgrade",
    createNodeWebSocketUpgradeHandler(new AcpServer({ agent: app }), sockets),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const tenant = await open({
    backends: { sdk: { url: `ws://127.0.0.1:${server.address().port}/acp`, cwd: "/project" } },
  });
  expect(await tenant.run("go")).toMatchObject({ outcome: "success" });
  expect(resumed).toMatchObject([{ sessionId: "only", cwd: "/project" }]);
  await until(() => sockets.clients.size === 0);
});

test("a harness is held to the operator's quota of steps", async () => {
  const tenant = await open();
  await tenant.admin.put(`/admin/tenants/${tenant.id}`, { quotas: { runSteps: 10 } });
  expect(await tenant.run("LOOP")).toMatchObject({ outcome: "error", lastError: expect.stringContaining("runSteps") });
});

test("OpenClaw's acp section loads, with one warning that says how to reach its backend", () => {
  const stream = { deliveryMode: "live", repeatSuppression: true, tagVisibility: { plan: true } };
  const acp = { enabled: true, dispatch: { enabled: false }, backend: "acpx", allowedAgents: ["codex"], stream };
  const { config, warnings } = loadConfig(JSON.stringify({ acp }));
  expect(config.acp).toMatchObject(acp);
  expect(warnings).toEqual([{ path: "acp.backend", message: expect.stringContaining("covey acp-bridge") }]);
});

test("streamTo shows progress to the requester's model without waking it", async () => {
  const tenant = await open();
  const { runId } = await tenant.spawn("TOOL HOLD", { streamTo: "parent" }, "watching");
  await until(async () => {
    await tenant.say("watching", "WHO_watcher");
    await until(async () => !(await tenant.get("/v1/sessions/watching")).runId);
    return /Latest progress.*\n.*Half done/.test(model.of("watcher").at(-1).heard);
  });
  const asked = (await tenant.messages("watching")).filter(({ role }) => role === "user");
  expect(model.of("watcher")).toHaveLength(asked.length);
  await tenant.invoke("subagents", { action: "kill", target: runId }, "watching");
});

async function openChat(acp, args) {
  const server = await SERVERS.webhook();
  onTestFinished(() => server.close());
  const tenant = await open(acp, { channels: channelsConfig(server), progress: { enabled: false } });
  model.script = (call) => (call.used.length ? say("NO_REPLY") : use(spawn(args.task, { runtime: "acp", ...args })));
  await write(tenant, server, { text: "get a harness" });
  return { server, tenant, say: (text, threadId) => write(tenant, server, { text, threadId, mention: !threadId }) };
}

test("streamTo shows progress in the requester's chat", async () => {
  const chat = await openChat({}, { task: "TOOL HOLD", agentId: "scripted", label: "coder", streamTo: "parent" });
  expect((await chat.server.shown("run the tests")).text).toContain("coder");
  await chat.say("/stop");
});

test("a thread's messages go to the same process, which a stop ends", async () => {
  const chat = await openChat(
    { stream: { deliveryMode: "live" } },
    { task: "TOOL first", agentId: "forgetful", thread: true },
  );
  const { threadId } = await chat.server.shown("HARNESS heard first");
  expect(await chat.server.shown("run the tests")).toMatchObject({ threadId });
  await chat.say("and second", threadId);
  expect(await chat.server.shown("HARNESS heard second")).toMatchObject({ threadId });
  expect(bridge.sent("started")).toHaveLength(1);
  await chat.say("/stop");
  await until(() => bridge.running().length === 0);
  await chat.say("and third", threadId);
  expect(await chat.server.shown("does not know what was said")).toMatchObject({ threadId });
  await chat.server.shown("HARNESS heard third");
  await chat.say("/stop");
});

test("a thread's idle harness is ended, and its session is loaded for the next message", async () => {
  const chat = await openChat(
    { runtime: { ttlMinutes: 0 } },
    { task: "TOOL first", agentId: "scripted", thread: true },
  );
  const { threadId } = await chat.server.shown("HARNESS heard first");
  await until(() => bridge.running().length === 0);
  await chat.say("and second", threadId);
  await chat.server.shown("HARNESS heard second");
  expect(bridge.sent("session/load")).toHaveLength(1);
  expect(JSON.stringify(chat.server.messages)).not.toMatch(/run the tests|REPLAYED/);
});

test("with dispatch off a harness takes its task, and no later message", async () => {
  const chat = await openChat({ dispatch: { enabled: false } }, { task: "first", agentId: "scripted", thread: true });
  await chat.say("and second", (await chat.server.shown("HARNESS heard first")).threadId);
  await chat.server.shown("acp.dispatch.enabled");
  expect(bridge.prompts()).toEqual(["first"]);
});

test.each([
  [{ enabled: false }, {}, "forbidden", "acp.enabled"],
  [{ backends: {} }, {}, "forbidden", "acp.backends"],
  [{ backend: "acpx" }, {}, "forbidden", '"acpx" is not in acp.backends'],
  [{ allowedAgents: ["Codex"] }, {}, "forbidden", "Allowed: codex"],
  [{}, { agentId: null }, "error", "names a harness"],
  [{}, { tools: { deny: ["exec"] } }, "forbidden", "`tools`"],
  [{}, { sandbox: "require" }, "forbidden", "sandbox"],
  [{}, { context: "fork" }, "error", "fork"],
])("under %j the spawn %j is refused", async (acp, args, status, words) => {
  expect(await (await open(acp)).spawn("go", args)).toEqual({ status, error: expect.stringContaining(words) });
});

test("ACP is offered only with a backend, and to no sandboxed session", async () => {
  const offered = async (acp, config) => {
    const tenant = await open({ allowedAgents: ["codex"], ...acp }, config);
    await tenant.ask("WHO_asker");
    const { agents } = await tenant.invoke("agents_list");
    return [JSON.stringify(model.of("asker").at(-1).body.tools).includes("resumeSessionId"), agents.at(-1).id];
  };
  expect(await offered({})).toEqual([true, "codex"]);
  expect(await offered({ backends: {} })).toEqual([false, "main"]);
  const sandboxed = {
    agents: { defaults: { sandbox: { mode: "all" } } },
    tools: { sandbox: { tools: { allow: ["*"] } } },
  };
  expect(await offered({}, sandboxed)).toEqual([false, "main"]);
});

test("after a restart of Covey a harness resumes or its run ends, and no task is sent again unmarked", async () => {
  const tenant = await open();
  const tasks = await Promise.all([
    tenant.start("TOOL HOLD one"),
    tenant.start("TOOL HOLD two", { agentId: "forgetful" }),
    tenant.start("SILENT three"),
  ]);
  await Promise.all([
    prompted(3),
    ...tasks.slice(0, 2).map(({ sessionKey }) => tenant.holds(sessionKey, "run the tests")),
  ]);
  await covey.restart();
  expect(await Promise.all(tasks.map(tenant.ended))).toMatchObject([
    { outcome: "success" },
    { outcome: "error", lastError: expect.stringMatching(/restart.*not sent again/) },
    { outcome: "success" },
  ]);
  expect(bridge.prompts().slice(3).sort()).toEqual([
    expect.stringMatching(/^\[Runtime\] .*this is the same one.*\n\nSILENT three$/),
    expect.stringMatching(/^\[Runtime\] .*finish the work\.$/),
  ]);
});

test("a bridge that is killed leaves no process, and its next start resumes the session", async () => {
  const tenant = await open();
  const tasks = await Promise.all([
    tenant.start("STUBBORN TOOL HOLD"),
    tenant.start("TOOL HOLD", { agentId: "forgetful" }),
  ]);
  await Promise.all(tasks.map(({ sessionKey }) => tenant.holds(sessionKey, "run the tests")));
  expect(bridge.running()).toHaveLength(3);
  await bridge.kill("SIGKILL");
  await until(() => bridge.running().length === 0);
  await bridge.startAgain();
  expect(await Promise.all(tasks.map(tenant.ended))).toMatchObject([
    { outcome: "success" },
    { outcome: "error", lastError: expect.stringMatching(/connection.*was lost.*not sent again/) },
  ]);
  expect(bridge.prompts().filter((text) => text.includes("HOLD"))).toHaveLength(2);
});
