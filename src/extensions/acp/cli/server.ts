import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { logLine as log } from "../../../cli/programs/program.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { acpLimits } from "../limits.ts";
import { QUERY } from "../wire.ts";
import type { BridgeConfig } from "./config.ts";
import { offerHarnesses } from "./harnesses.ts";

function holdsToken({ headers }: IncomingMessage, token: string): boolean {
  const digest = (text = ""): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^Bearer (.+)/i.exec(headers.authorization ?? "")?.[1]), digest(token));
}

function refuse(socket: Duplex, status: number, text: string): void {
  if (status !== 429) log(`refused a connection: ${text}`);
  const headers = `connection: close\r\ncontent-type: text/plain\r\ncontent-length: ${Buffer.byteLength(text)}`;
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${text}`, () => socket.destroy());
}

/** Serves the config's harnesses over WebSocket. */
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
  const offers = offerHarnesses(harnesses, maxSessions, token);

  async function admit(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    if (!holdsToken(request, token)) return refuse(socket, 401, "The token is not this bridge's.");
    const query = Object.fromEntries(new URLSearchParams(request.url?.split("?")[1]));
    await offers.serve(query[QUERY.harness] ?? "", query, (use) => sockets.handleUpgrade(request, socket, head, use));
  }

  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    admit(request, socket, head).catch((error) => {
      if (error instanceof Refusal) return refuse(socket, error.status, error.message);
      log(messageOf(error));
      socket.destroy();
    });
  });

  return {
    url: `ws://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await offers.close();
    },
  };
}
