import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { mcpServerLimits } from "../../src/extensions/mcp-server/limits.ts";
import { gate, hang, modelConfig, say, startCovey, startModel, until } from "../support/index.ts";

const scripts = { stuck: () => hang() };
const model = await startModel((call) => scripts[call.who]?.(call) ?? say(`ANSWER of ${call.who}`));
const covey = await startCovey({ config: modelConfig(model) });
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

const info = { name: "test", version: "1" };
const CLIENTS = {
  "version 2, on the newest protocol": () => [
    new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StreamableHTTPClientTransport,
  ],
  "version 2, with a handshake": () => [new Client(info), StreamableHTTPClientTransport],
  "version 1": () => [new FirstClient(info), FirstTransport],
};

async function connect(key, query = "", kind = Object.keys(CLIENTS)[0]) {
  const [client, Transport] = CLIENTS[kind]();
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new Transport(new URL(`${covey.url}/mcp?${query}`), { requestInit }));
  onTestFinished(() => client.close());
  return {
    client,
    names: async () => (await client.listTools()).tools.map((tool) => tool.name).sort(),
    async call(name, args = {}, options = undefined) {
      const { structuredContent, isError } = await client.callTool({ name, arguments: args }, options);
      expect(isError).toBe(structuredContent.error !== undefined);
      return structuredContent;
    },
  };
}

test.each(Object.keys(CLIENTS))(
  "the official client, %s, spawns, lists, steers, stops, waits and reads",
  async (kind) => {
    const name = `c${Object.keys(CLIENTS).indexOf(kind)}`;
    const { call, names } = await connect(covey.key, `session=${name}`, kind);
    const held = gate();
    scripts[name] = (it) => (it.heard.includes("in French") ? say("BONJOUR") : say(held.opened, "HELLO"));
    expect((await names()).join(" ")).toBe(
      "agents_list session_status sessions_history sessions_list sessions_spawn sessions_yield subagents",
    );

    const greeter = await call("sessions_spawn", { task: `WHO_${name}`, taskName: "greeter", model: null });
    await call("sessions_spawn", { task: "WHO_stuck", taskName: "stuck" });
    await until(() => model.of(name).length);
    expect((await call("subagents")).active).toMatchObject([{ taskName: "greeter" }, { taskName: "stuck" }]);
    expect(await call("subagents", { action: "steer", target: "greeter", message: "in French" })).toMatchObject({
      status: "accepted",
    });
    expect(await call("sessions_yield", { timeoutSeconds: 0.05 })).toMatchObject({
      status: "timeout",
      runs: [{ state: "running", activity: "model" }, {}],
    });

    const first = call("sessions_yield", { until: "any" });
    held.open();
    expect((await first).runs.filter((run) => run.state === "ended")).toMatchObject([
      { runId: greeter.runId, outcome: "success", result: "BONJOUR" },
    ]);
    await call("subagents", { action: "kill", target: "stuck" });
    expect((await call("sessions_yield")).runs.map((run) => run.outcome).sort()).toEqual(["killed", "success"]);
    const { messages } = await call("sessions_history", { sessionKey: greeter.childSessionKey });
    expect(messages.at(-1).text).toBe("BONJOUR");
    // The client is the parent, so no model of Covey's was paid to read the results.
    expect(model.calls.filter((it) => it.heard.includes("Internal event"))).toEqual([]);
  },
);

test("a typed result comes parsed, and a long one in parts", async () => {
  const { call } = await connect(covey.key, "session=results");
  const long = `${"a".repeat(mcpServerLimits.mcpResultChars - 1)}😀 and more`;
  Object.assign(scripts, { typed: () => say('{"n": 1}'), long: () => say(long) });
  const typed = await call("sessions_spawn", { task: "WHO_typed", outputSchema: { type: "object" } });
  const { runId } = await call("sessions_spawn", { task: "WHO_long" });
  const [parsed, start] = (await call("sessions_yield", { runIds: [typed.runId, runId] })).runs;
  const [rest] = (await call("sessions_yield", { runIds: [runId], offset: start.nextOffset })).runs;
  expect([parsed.value, rest.result, rest.nextOffset]).toEqual([{ n: 1 }, "😀 and more", undefined]);
  expect(start.result + rest.result).toBe(long);
});

test("a wait reports progress, and a result outlasts its client and a restart", async () => {
  const { call } = await connect(covey.key, "session=lasting");
  scripts.lasting = () => (model.of("lasting").length === 1 ? hang() : say("AT LAST"));
  const { runId } = await call("sessions_spawn", { task: "WHO_lasting" });
  const leaving = new AbortController();
  const progress = [];
  const left = call("sessions_yield", {}, { signal: leaving.signal, onprogress: (it) => progress.push(it.message) });
  await until(() => progress.length && model.of("lasting").length);
  leaving.abort();
  await expect(left).rejects.toThrow();
  await covey.restart();

  const later = await connect(covey.key, "session=lasting");
  await later.call("session_status", { sessionKey: (await covey.get(`/v1/tasks/${runId}`)).sessionKey });
  expect((await later.call("sessions_yield", { runIds: [runId] })).runs).toMatchObject([{ result: "AT LAST" }]);
  expect(progress[0]).toBe("0 of 1 runs have ended");
});

test("a key reaches only its tenant's runs, and does only what its scope covers", async () => {
  const keyOf = async (scope) => (await covey.post("/v1/keys", { scope })).key;
  const [writer, reader] = [await connect(await keyOf("write")), await connect(await keyOf("read"))];
  const { runId, childSessionKey } = await writer.call("sessions_spawn", { task: "WHO_stuck" });

  expect(await reader.names()).not.toContain("sessions_spawn");
  expect((await reader.call("subagents", { action: "list" })).active).toMatchObject([{ runId }]);
  for (const [name, args] of [
    ["sessions_spawn", { task: "x" }],
    ["subagents", { action: "kill", target: "all" }],
    ["subagents", { action: "steer", target: runId, message: "x" }],
    ["session_status", { sessionKey: childSessionKey, model: "mock/other" }],
  ]) {
    expect((await reader.call(name, args)).error).toContain("needs the scope write");
  }
  const stranger = await covey.tenant(modelConfig(model, { tools: { sessions: { visibility: "all" } } }));
  for (const other of [await connect(stranger.key), await connect(covey.key, "session=other")]) {
    expect((await other.call("sessions_yield", { runIds: [runId] })).error).toContain("There is no task");
    expect((await other.call("sessions_history", { sessionKey: childSessionKey })).error).toContain("no such session");
    expect((await other.call("subagents", { action: "kill", target: "all" })).killed).toEqual([]);
  }
  const statusWith = async (key) =>
    (await covey.fetch("/mcp", { json: {}, headers: { authorization: `Bearer ${key}` } })).status;
  expect([await statusWith("wrong"), await statusWith(await keyOf("hook"))]).toEqual([401, 403]);
  expect((await writer.call("subagents", { action: "kill", target: "all" })).killed).toEqual([runId]);
});

test("the tool policy, allowAgents and a suspension hold", async () => {
  const tenant = await covey.tenant(
    modelConfig(model, {
      agents: { list: [{ id: "main" }, { id: "quiet", tools: { deny: ["sessions_spawn", "sessions_yield"] } }] },
      gateway: { tools: { deny: ["sessions_history"] } },
    }),
  );
  const [main, quiet] = [await connect(tenant.key), await connect(tenant.key, "agent=quiet")];
  expect(await quiet.names()).toEqual(["agents_list", "session_status", "sessions_list", "subagents"]);
  for (const name of ["sessions_spawn", "sessions_yield", "sessions_history"]) {
    expect((await quiet.call(name, { task: "x", sessionKey: "current" })).error).toContain(`withholds ${name}`);
  }
  expect((await main.call("sessions_spawn", { task: "x", agentId: "quiet" })).error).toContain("allowAgents");
  await expect(main.call("write", { path: "a", content: "b" })).rejects.toThrow("Unknown tool");

  const { runId } = await main.call("sessions_spawn", { task: "WHO_stuck" });
  await tenant.admin.post(`/admin/tenants/${tenant.id}/suspend`);
  expect((await main.call("sessions_spawn", { task: "x" })).error).toContain("suspended");
  expect((await main.call("subagents", { action: "kill", target: "all" })).killed).toEqual([runId]);
  await tenant.expectAtRest();
});

test("bad input is told what is wrong", async () => {
  const { call } = await connect(covey.key, "session=bad");
  expect((await call("sessions_spawn")).error).toContain("task");
  const runIds = Array(mcpServerLimits.mcpWaitRuns + 1).fill("x");
  expect((await call("sessions_yield", { runIds })).error).toContain("runIds");
  expect((await call("sessions_yield", { timeoutSeconds: mcpServerLimits.mcpWaitMs / 1000 + 1 })).error).toContain(
    "timeoutSeconds",
  );
  expect(await call("sessions_yield")).toEqual({ status: "ok", runs: [] });
  await expect(covey.post("/mcp?agent=nobody", {})).rejects.toMatchObject({ type: "unknown_agent" });
  await expect(covey.get("/mcp")).rejects.toMatchObject({ status: 405 });
});
