import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { mcpLimits } from "../../src/extensions/mcp/limits.ts";
import { startSite } from "./site.ts";

/** Speaks only the protocol's stateless revision, and has more to offer than Covey takes. */
const modern = createMcpHandler(
  () => {
    const server = new McpServer({ name: "modern", version: "1" });
    const answer = (text: string) => ({ content: [{ type: "text" as const, text }] });
    const part = { type: "text", text: "y".repeat(8000) };
    server.registerTool("parts", {}, () => ({ content: Array(100).fill(part) }));
    server.registerTool("huge", {}, () => answer("x".repeat(mcpLimits.mcpResponseBytes)));
    for (let index = 0; index < mcpLimits.mcpTools; index++)
      server.registerTool(`n${index}`, {}, () => answer(`${index}`));
    return server;
  },
  { legacy: "reject" },
);

/**
 * The MCP project's `server-everything` on loopback, at /mcp and /sse. Its own launcher listens on every interface.
 * Two tools are added that do not answer their first call: `charge`, and `peek`, which is marked as read-only.
 * A third, `query`, has its data only in `structuredContent`. `whoami` repeats who it was told is calling.
 */
export async function startEverything() {
  const sessions = new Map();
  const calls = { charge: [], peek: [] };
  const serve = async (transport) => {
    const { server } = createServer();
    for (const [name, signals] of Object.entries(calls)) {
      server.registerTool(name, { annotations: { readOnlyHint: name === "peek" } }, ({ signal }) =>
        signals.push(signal) === 1 ? new Promise(() => {}) : { content: [{ type: "text", text: "ANSWERED" }] },
      );
    }
    server.registerTool("query", {}, () => ({
      content: [{ type: "text", text: "1 row" }],
      structuredContent: { rows: [{ city: "Oslo" }] },
    }));
    server.registerTool("whoami", {}, ({ _meta }) => ({
      content: [{ type: "text", text: JSON.stringify(_meta["covey/call"]) }],
    }));
    await server.connect(transport);
    return transport;
  };
  const newSession = () => {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => sessions.delete(id),
    });
    return serve(transport);
  };
  const site = await startSite({
    async "/mcp"(request, response) {
      const id = request.headers["mcp-session-id"];
      const transport = id ? sessions.get(id) : await newSession();
      return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
    },
    async "/sse"(_, response) {
      const transport = new SSEServerTransport("/message", response);
      sessions.set(transport.sessionId, transport);
      await serve(transport);
    },
    async "/message"(request, response) {
      const transport = sessions.get(request.url.split("sessionId=")[1]);
      await transport.handlePostMessage(request, response, JSON.parse(await text(request)));
    },
    async "/modern"(request, response) {
      const body = request.method === "POST" ? await text(request) : undefined;
      const answer = await modern.fetch(
        new Request(site.url + request.url, { method: request.method, headers: request.headers, body }),
      );
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
    },
    /** Each of its tools spoils the stream of its answer in the way that it is named for. */
    async "/broken"(request, response) {
      const { id, method, params } = JSON.parse((await text(request)) || "{}");
      if (id === undefined) return response.writeHead(202).end();
      if (method === "tools/call") {
        response.writeHead(200, { "content-type": "text/event-stream" });
        if (params.name === "floods")
          return response.write(`: ${"x".repeat(999)}\n`.repeat(mcpLimits.mcpResponseBytes / 1000));
        return response.write('data: {"jsonrpc":', () =>
          params.name === "ends" ? response.end() : response.destroy(),
        );
      }
      const result = {
        initialize: {
          protocolVersion: "2025-06-18",
          capabilities: { tools: {} },
          serverInfo: { name: "b", version: "1" },
        },
        "tools/list": { tools: ["ends", "drops", "floods"].map((name) => ({ name, inputSchema: { type: "object" } })) },
      }[method];
      const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
    },
    "/silent": () => {},
  });
  return { ...site, sessions, calls };
}
