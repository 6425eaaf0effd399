import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { connect, type Socket } from "node:net";
import { messageOf } from "../../../../refusal.ts";
import { addressesOf, type HostRules } from "./hosts.ts";

const CONNECTIONS = 256;

/** The one way out of a sandbox: an HTTP proxy on a Unix socket, which reaches only the allowed hosts. The result closes it. */
export async function startProxy(path: string, rules: HostRules, note: (note: string) => void): Promise<() => void> {
  const sockets = new Set<Socket>();
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  };

  async function dial(url: URL | null): Promise<Socket> {
    if (url?.protocol !== "http:") throw new Error("This proxy takes http URLs and CONNECT.");
    const port = Number(url.port || 80);
    try {
      const addresses = await addressesOf(rules, url.hostname, port);
      const socket = track(
        connect({
          host: "checked",
          port,
          autoSelectFamily: true,
          lookup: (_host, _options, done) => done(null, addresses),
        }),
      );
      await once(socket, "connect");
      return socket;
    } catch (error) {
      const message = `${url.hostname}:${port} was not reached: ${messageOf(error) || "it refused the connection"}.`;
      note(message);
      throw new Error(message);
    }
  }

  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    try {
      const url = URL.parse(request.url ?? "");
      const socket = await dial(url);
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
      response.on("close", () => socket.destroy());
    } catch (error) {
      response.writeHead(403).end(`${messageOf(error)}\n`);
    }
  });
  server.on("connection", track).on("connect", async (request, client: Socket, head) => {
    client.on("error", () => client.destroy());
    try {
      const socket = await dial(URL.parse(`http://${request.url}`));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      socket.write(head);
      socket.pipe(client).pipe(socket);
      socket.on("error", () => client.destroy());
      client.on("close", () => socket.destroy());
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
