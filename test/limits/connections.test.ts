import { expect, vi } from "vitest";
import { browserLimits } from "../../src/extensions/browser/limits.ts";
import { mcpLimits } from "../../src/extensions/mcp/limits.ts";
import { limits } from "../../src/limits/index.ts";
// Loading these takes real time, in which virtual time would run away.
import "../../src/extensions/browser/actions.ts";
import "../../src/extensions/mcp/connection.ts";
import { MAIN } from "../simulation/world/client.ts";
import { SECOND } from "../simulation/world/clock.ts";
import { timed } from "./timed.ts";

const closeBrowser = vi.hoisted(() => vi.fn());
vi.mock("../../src/extensions/browser/connect.ts", () => ({
  connect: async () => ({ isConnected: true, notes: { take: () => [] }, close: closeBrowser }),
}));

timed("an unused browser is closed", { browser: { cdpUrl: "https://browser.example.com" } }, async (it) => {
  await it.user.invoke(MAIN, "browser", { action: "tabs" });
  await it.world.pass(browserLimits.browserIdleMs - SECOND);
  expect(closeBrowser).not.toHaveBeenCalled();
  await it.world.pass(SECOND);
  expect(closeBrowser).toHaveBeenCalledOnce();
});

const CONFIG = { mcp: { servers: { docs: { url: "https://mcp.example.com/mcp" } } } };
const RESULTS = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "docs", version: "1" },
  },
  "tools/list": { tools: [{ name: "find", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "FOUND" }] },
};

/** An MCP server that never confirms the end of a session. */
function serve({ world, user, now }) {
  const server = { isDown: false, seen: [], droppedAtMs: 0 };
  world.servers.fetch = async (_, init) => {
    const { id, method = init.method } = JSON.parse(init.body ?? "{}");
    server.seen.push({ method, atMs: now() });
    if (method === "DELETE")
      return new Promise(() => init.signal.addEventListener("abort", () => (server.droppedAtMs = now())));
    if (server.isDown || id === undefined) return new Response(null, { status: server.isDown ? 403 : 202 });
    const answer = RESULTS[method]
      ? { result: RESULTS[method] }
      : { error: { code: -32601, message: "No such method" } };
    return Response.json({ jsonrpc: "2.0", id, ...answer }, { headers: { "mcp-session-id": "one" } });
  };
  return Object.assign(server, {
    timesOf: (method) => server.seen.filter((it) => it.method === method).map((it) => it.atMs),
    call: () => user.invoke(MAIN, "docs__find", {}),
  });
}

timed("an unused connection to an MCP server is closed, with or without its word", CONFIG, async (it) => {
  const server = serve(it);
  await server.call();
  await it.world.rest();
  const [[calledAtMs], [closedAtMs]] = [server.timesOf("tools/call"), server.timesOf("DELETE")];
  expect([closedAtMs - calledAtMs, server.droppedAtMs - closedAtMs]).toEqual([mcpLimits.mcpIdleMs, limits.closeMs]);
});

timed("an MCP server's list of tools is kept for a while", CONFIG, async (it) => {
  const server = serve(it);
  for (const [pauseMs, lists] of [
    [0, 1],
    [mcpLimits.mcpListMs - SECOND, 1],
    [2 * SECOND, 2],
  ]) {
    await it.world.pass(pauseMs);
    await server.call();
    expect(server.timesOf("tools/list")).toHaveLength(lists);
  }
});

timed("an MCP server that refused is left alone for a while", CONFIG, async (it) => {
  const server = Object.assign(serve(it), { isDown: true });
  await expect(server.call()).rejects.toThrow("not available");
  server.isDown = false;
  await it.world.pass(mcpLimits.mcpRetryMs - SECOND);
  await expect(server.call()).rejects.toThrow("not available");
  await it.world.pass(SECOND);
  await server.call();
  expect(server.timesOf("tools/call")).toHaveLength(1);
});
