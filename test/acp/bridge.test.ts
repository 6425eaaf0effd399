import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { client } from "@agentclientprotocol/sdk";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { readBridgeConfig } from "../../src/extensions/acp/cli/config.ts";
import { acpLimits } from "../../src/extensions/acp/limits.ts";
import { until } from "../support/until.ts";
import { startBridge, TOKEN } from "./bridge.ts";

const bridge = await startBridge();
afterAll(() => bridge.close());
beforeEach(() => bridge.forget());

const headers = { authorization: `Bearer ${TOKEN}` };

/** The SDK's own client, on the SDK's own transport. */
async function connect(query = "") {
  const stream = createWebSocketStream(`${bridge.url}?agent=scripted${query}`, { WebSocket, headers });
  const connection = client().connect(stream);
  await connection.agent.request("initialize", { protocolVersion: 1 });
  return connection;
}

test.each([{}, { authorization: `Bearer ${TOKEN}x` }, { authorization: TOKEN }])(
  "the headers %j are refused",
  async (headers) => {
    const [error] = await once(new WebSocket(`${bridge.url}?agent=scripted`, { headers }), "error");
    expect(error.message).toContain("401");
    expect(bridge.running()).toEqual([]);
  },
);

test("a session gets no MCP server, and no folder but the harness's", async () => {
  const connection = await connect();
  const open = (cwd) =>
    connection.agent.request("session/new", {
      cwd,
      mcpServers: [{ name: "tool", command: "tool", args: [], env: [] }],
    });
  await expect(open("below/../..")).rejects.toThrow("is not a folder in");
  await expect(open("acp-bridge.json5")).rejects.toThrow("is not a folder in");
  await open(join(bridge.folder, "below"));
  expect(bridge.sent("session/new")).toEqual([{ cwd: expect.stringMatching(/below$/), mcpServers: [] }]);
  connection.close();
  await until(() => bridge.running().length === 0);
});

test("a session's new connection ends the harness of its old one first", async () => {
  const old = await connect("&owner=one");
  const [before] = bridge.running();
  const fresh = await connect("&owner=one");
  expect(bridge.running()).toEqual([expect.toSatisfy((pid) => pid !== before)]);
  await old.closed;
  fresh.close();
  await until(() => bridge.running().length === 0);
});

test("a message that is not JSON gets an error, and one that is too large ends its connection", async () => {
  const socket = new WebSocket(`${bridge.url}?agent=scripted`, { headers });
  await once(socket, "open");
  socket.send("{");
  expect(JSON.parse((await once(socket, "message"))[0])).toMatchObject({ id: null, error: { code: -32602 } });
  socket.send("x".repeat(acpLimits.harnessMessageBytes + 1));
  expect((await once(socket, "close"))[0]).toBe(1009);
  await until(() => bridge.running().length === 0);
});

test.each([
  ["{ token: 'short', harnesses: { a: { command: 'a' } } }", "at least 16 characters"],
  [`{ token: '${TOKEN}', harnesses: {} }`, "names no harness"],
  [`{ token: '${TOKEN}', harnesses: { a: { comand: 'a' } } }`, '"comand"'],
  [`{ token: '${TOKEN}', harnesses: { a: { command: 'a', cwd: 'nowhere' } } }`, "is no folder"],
  [`{ token: '\${UNSET_IN_TESTS}', harnesses: {} }`, "UNSET_IN_TESTS is not set"],
  [`{ token: '${TOKEN}', harnesses: { a: { command: 'a' }, A: { command: 'b' } } }`, '"A" twice'],
  ["{ token: ", "not valid JSON5"],
])("the config %s is refused with its fault", (text, fault) => {
  const path = join(bridge.folder, "other.json5");
  writeFileSync(path, text);
  expect(() => readBridgeConfig(path)).toThrow(fault);
});

test("a stopped bridge exits only when a harness that ignores SIGTERM is gone, with its child, and waits for no daemon", async () => {
  const { agent } = await connect();
  const { sessionId } = await agent.request("session/new", { cwd: bridge.folder, mcpServers: [] });
  await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "STUBBORN DAEMON" }] });
  onTestFinished(() => void process.kill(bridge.sent("daemon")[0]));
  expect(bridge.running()).toHaveLength(2);
  expect(await bridge.kill("SIGINT")).toBe(0);
  expect(bridge.running()).toEqual([]);
});
