import {
  type CallToolResult,
  Client,
  isJSONRPCRequest,
  type Tool as McpTool,
  ProtocolErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { withTimeout } from "../../actor/time.ts";
import { limits } from "../../limits/index.ts";
import { withDeadline } from "../../net/deadline.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { VERSION } from "../../net/user-agent.ts";
import type { Session } from "../../objects/session/session.ts";
import { release, useHeld } from "../../objects/session/tools/held.ts";
import type { CallIdentity } from "../../objects/session/tools/identity.ts";
import { mcpLimits } from "./limits.ts";
import { RunnerTransport } from "./runner-transport.ts";
import { addressOf, type Server } from "./server.ts";

interface Connection {
  client: Client;
  close(): Promise<void>;
}

export function listTools(session: Session, server: Server, signal: AbortSignal): Promise<McpTool[]> {
  return withClient(session, server, signal, async (client) => {
    const { tools } = await withDeadline(session.host, signal, server.connectionTimeoutMs, (deadline) =>
      client.listTools(undefined, { signal: deadline }),
    );
    return tools;
  });
}

export function callTool(
  session: Session,
  server: Server,
  call: { tool: McpTool; args: Record<string, unknown>; identity: CallIdentity; signal: AbortSignal },
): Promise<CallToolResult> {
  const { tool, args, identity, signal } = call;
  const params = { name: tool.name, arguments: args, _meta: { "covey/call": identity } };
  const patience = { timeout: server.requestTimeoutMs, resetTimeoutOnProgress: true, onprogress: () => {} };
  return withClient(session, server, signal, (client) =>
    client.callTool(params, { ...patience, signal, toolDefinition: tool }),
  );
}

/** A session keeps its connection, since a server may hold state for it from one call to the next. */
async function withClient<T>(
  session: Session,
  server: Server,
  signal: AbortSignal,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const place = server.url ? [server.transport, addressOf(server, session.tenant)] : [server.runner, server.name];
  const name = `mcp ${JSON.stringify(place)}`;
  const connect = server.url ? connectOverHttp : connectThroughRunner;
  const held = { name, idleMs: mcpLimits.mcpIdleMs, signal, open: () => connect(session, server) };
  const attempt = (): Promise<T> => useHeld(session, held, ({ client }) => work(client));
  try {
    return await attempt();
  } catch (error) {
    // A server that has forgotten the connection refuses the request unread, so sending it again is safe.
    // The protocol asks for 404; the reference servers answer 400.
    const isForgotten = error instanceof SdkHttpError && [400, 404].includes(error.status);
    if (!isForgotten && !(error instanceof Error && error.message === "Not connected")) throw error;
    await release(session, name);
    return attempt();
  }
}

/** It skips the probe for the newer protocol, at which some stdio servers exit. */
async function connectThroughRunner(
  session: Session,
  { runner = "", name, connectionTimeoutMs }: Server,
): Promise<Connection> {
  const transport = new RunnerTransport(session, runner, name);
  const client = new Client({ name: "covey", version: VERSION }, { versionNegotiation: { mode: "legacy" } });
  try {
    await withTimeout(session.host, connectionTimeoutMs, (signal) => client.connect(transport, { signal }));
  } catch (error) {
    await transport.close();
    throw transport.lastWords ? new Error(transport.lastWords) : error;
  }
  return { client, close: () => client.close() };
}

async function connectOverHttp({ host, tenant }: Session, server: Server): Promise<Connection> {
  const { url, headers } = addressOf(server, tenant);
  const send = guardedFetch({ allowPrivate: tenant.allowPrivateUrls });
  const options = { requestInit: { headers }, fetch: bounded(send) };
  const isSse = server.transport ? server.transport === "sse" : /\/sse\/?(\?|$)/.test(url);
  const transport = isSse
    ? new SSEClientTransport(new URL(url), options)
    : new HttpTransport(new URL(url), { ...options, fetch: withoutListening(options.fetch) });
  const versionNegotiation = { mode: isSse ? "legacy" : "auto" } as const;
  const client = new Client({ name: "covey", version: VERSION }, { versionNegotiation });
  if (isSse) {
    // A stream that has been opened again belongs to a new session of the server, which was never initialised.
    client.onerror = (error) => {
      if (error instanceof SseError) void client.close().catch(() => {});
    };
  }
  try {
    await withTimeout(host, server.connectionTimeoutMs, (signal) => client.connect(transport, { signal }));
  } catch (error) {
    await transport.close();
    throw error;
  }
  const goodbye = async (): Promise<void> =>
    "terminateSession" in transport ? transport.terminateSession() : undefined;
  return { client, close: () => withTimeout(host, limits.closeMs, goodbye).finally(() => client.close()) };
}

/** The SDK lets a request wait out its timeout when its stream has ended for good, with no answer. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (Array.isArray(message) || !isJSONRPCRequest(message)) return super.send(message, options);
    const cause = `its stream was cut off before the answer, or was over ${mcpLimits.mcpResponseBytes} bytes`;
    const error = { code: ProtocolErrorCode.InternalError, message: cause };
    // The client ignores this for a request that has had its answer.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** Covey takes no notifications, and the stream for them would keep the object awake. */
function withoutListening(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const isListening = init?.method === "GET" && !new Headers(init.headers).has("last-event-id");
    return isListening ? new Response(null, { status: 405 }) : send(url, init);
  };
}

function bounded(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(piece, controller) {
        bytes += piece.length;
        if (bytes > mcpLimits.mcpResponseBytes)
          throw new Error(`The answer is over ${mcpLimits.mcpResponseBytes} bytes.`);
        controller.enqueue(piece);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  };
}
