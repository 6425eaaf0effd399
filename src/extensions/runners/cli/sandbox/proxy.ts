import { type EventEmitter, once } from "node:events";
import { createServer, request as forward } from "node:http";
import { connect, type Socket } from "node:net";
import { messageOf } from "../../../../refusal.ts";
import { addressesOf, type HostRules } from "./hosts.ts";

const CONNECTIONS = 256;

/** The one way out of a sandbox: an HTTP proxy on a Unix socket, which reaches only the allowed hosts. The result closes it. */
export async function startProxy(path: string, rules: HostRules, note: (note: string) => void): Promise<() => void> {
  const sockets = new Set<Socket>();
  let outgoingCount = 0;
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  };

  /** The connection ends with `client`. One client can send many requests at once, so these are counted too. */
  async function dial(url: URL | null, client: EventEmitter): Promise<Socket> {
    if (url?.protocol !== "http:") throw new Error("This proxy takes http URLs and CONNECT.");
    const port = Number(url.port || 80);
    if (outgoingCount >= CONNECTIONS) throw new Error(`A command may have ${CONNECTIONS} connections at once.`);
    outgoingCount++;
    const left = new AbortController();
    client.once("close", () => {
      outgoingCount--;
      left.abort();
    });
    try {
      const addresses = await addressesOf(rules, url.hostname, port);
      const socket = track(
        connect({
          host: "checked",
          port,
          signal: left.signal,
          autoSelectFamily: true,
          lookup: (_host, _options, done) => done(null, addresses),
        }),
      );
      await once(socket, "connect");
      return socket;
    } catch (error) {
      const message = `${url.hostname}:${port} was not reached: ${messageOf(error) || "it refused the connection"}.`;
      if (!left.signal.aborted) note(message);
      throw new Error(message);
    }
  }

  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    try {
      const url = URL.parse(request.url ?? "");
      const socket = await dial(url, response);
      const { "proxy-connection": _, "proxy-authorization": __, ...headers } = request.headers;
      const { host, pathname, search } = url as URL;
      const options = {
        method: request.method,
        path: pathname + search,
        headers: { ...headers, host, connection: "close" },
      };
      const outgoing = request.pipe(forward({ ...options, createConnection: () => socket }));
      outgoing.on("error", () => response.destroy());
      const [answer] = await once(outgoing, "response");
      answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
    } catch (error) {
      response.writeHead(403).end(`${messageOf(error)}\n`);
    }
  });
  server.on("connection", track).on("connect", async (request, client: Socket, head) => {
    client.on("error", () => client.destroy());
    try {
      const socket = await dial(URL.parse(`http://${request.url}`), client);
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      socket.write(head);
      socket.pipe(client).pipe(socket);
      socket.on("error", () => client.destroy());
    } catch (error) {
      client.end(`HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n${messageOf(error)}\n`);
    }
  });
  server.maxConnections = CONNECTIONS;
  await once(server.listen(path), "listening");
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
