import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { oneLine } from "../../../cli/format.ts";
import { messageOf } from "../../../refusal.ts";
import { acpLimits } from "../limits.ts";
import { QUERY } from "../wire.ts";
import type { BridgeConfig } from "./config.ts";
import { startHarness, startKeeper } from "./harness.ts";
import { type Relay, relay } from "./relay.ts";

function log(line: string): void {
  console.error(`${new Date().toISOString()} ${oneLine(line, 1000)}`);
}

function holdsToken({ headers }: IncomingMessage, token: string): boolean {
  const digest = (text = ""): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^Bearer (.+)/i.exec(headers.authorization ?? "")?.[1]), digest(token));
}

function refuse(socket: Duplex, status: number, text: string): void {
  if (status !== 429) log(`refused a connection: ${text}`);
  const headers = `connection: close\r\ncontent-type: text/plain\r\ncontent-length: ${Buffer.byteLength(text)}`;
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${text}`, () => socket.destroy());
}

/** Serves the config's harnesses over WebSocket, with one process for each connection. */
export async function startBridge(
  { token, maxSessions, harnesses }: BridgeConfig,
  host: string,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer((_request, response) => response.writeHead(426).end("This is a WebSocket address.\n"));
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new Error(`Cannot listen on ${host}:${port} (${error.code}). Choose another --port or --host.`);
  });
  const sockets = new WebSocketServer({ noServer: true, maxPayload: acpLimits.harnessMessageBytes });
  const relays = new Map<string, Relay>();
  const keeper = startKeeper();

  async function admit(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    if (!holdsToken(request, token)) return refuse(socket, 401, "The token is not this bridge's.");
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const name = query.get(QUERY.harness) ?? "";
    const config = harnesses.get(name);
    if (!config) {
      return refuse(socket, 404, `The bridge has no harness "${name}". It has: ${[...harnesses.keys()].join(", ")}.`);
    }
    const owner = query.get(QUERY.owner) ?? randomUUID();
    while (relays.has(owner)) await relays.get(owner)?.end("a newer connection took its place");
    if (!server.listening) return refuse(socket, 503, "The bridge is stopping.");
    const most = Math.min(maxSessions, Number(query.get(QUERY.maxSessions)) || Infinity);
    if (relays.size >= most) return refuse(socket, 429, `The bridge runs ${most} harnesses, the most that it may.`);
    sockets.handleUpgrade(request, socket, head, (webSocket) => {
      const harness = startHarness(config, token, keeper);
      const started = relay(webSocket, harness, config.cwd);
      relays.set(owner, started);
      if (harness.pid) log(`${name} started as process ${harness.pid}`);
      void started.ended.then((reason) => {
        relays.delete(owner);
        log(`${name} ended${harness.pid ? ` as process ${harness.pid}` : ""}: ${reason}`);
      });
    });
  }

  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    admit(request, socket, head).catch((error) => {
      log(messageOf(error));
      socket.destroy();
    });
  });

  return {
    url: `ws://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all([...relays.values()].map((it) => it.end("the bridge was stopped")));
      keeper.end();
    },
  };
}
