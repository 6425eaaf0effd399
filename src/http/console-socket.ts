import { z } from "zod";
import type { SocketFrame, SocketRequest } from "../api/socket.ts";
import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import type { AppContext, Router } from "./kit.ts";

// A browser allows all of its windows six HTTP/1.1 connections to a host, and does not count WebSockets. So a console
// follows all of its streams through one socket. Each is an ordinary request to the API, checked by its own key.

const STREAM_PATH = /^\/v1\/(tree|sessions\/[^/?#\\]+)\/events(\?[^#]*)?$/;
const POLICY_VIOLATION = 1008;

const requestSchema: z.ZodType<SocketRequest> = z.object({
  id: z.int(),
  path: z.string().regex(STREAM_PATH).optional(),
  headers: z
    .partialRecord(z.enum(["authorization", "x-covey-tenant", "x-covey-user", "last-event-id"]), z.string())
    .optional(),
});

function parse(data: unknown): SocketRequest | undefined {
  try {
    return requestSchema.parse(JSON.parse(String(data)));
  } catch {
    return undefined;
  }
}

/** An aborted `pipeTo` would hold on to the stream until its next chunk. */
async function pump(
  body: ReadableStream<Uint8Array>,
  signal: AbortSignal,
  write: (text: string) => void,
): Promise<void> {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  const cancel = (): void => void reader.cancel().catch(() => {});
  if (signal.aborted) return cancel();
  signal.addEventListener("abort", cancel);
  for (let read = await reader.read(); !read.done; read = await reader.read())
    write(decoder.decode(read.value, { stream: true }));
}

function relay(socket: WebSocket, call: (request: SocketRequest) => Promise<Response>): void {
  const streams = new Map<number, AbortController>();
  const send = (frame: SocketFrame): void => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
  };
  let following = 0;
  let idle: number | null = null;
  const close = (code: number, reason: string): void => {
    clearTimeout(idle);
    for (const stream of streams.values()) stream.abort();
    if (socket.readyState !== WebSocket.CLOSED) socket.close(code, reason);
  };
  /** Only a stream that a key has opened keeps the socket. */
  const count = (change: number): void => {
    following += change;
    clearTimeout(idle);
    if (following > 0 || socket.readyState !== WebSocket.OPEN) return;
    idle = Number(setTimeout(() => close(1000, "No stream is followed"), limits.consoleSocketIdleMs));
  };

  async function follow(request: SocketRequest, signal: AbortSignal): Promise<SocketFrame> {
    const { id } = request;
    const response = await call(request);
    if (!response.ok || !response.body) return { id, status: response.status, body: await response.text() };
    count(1);
    await pump(response.body, signal, (text) => send({ id, text })).finally(() => count(-1));
    return { id, status: response.status };
  }

  socket.addEventListener("message", async ({ data }) => {
    const request = parse(data);
    if (!request) return close(POLICY_VIOLATION, "Send {id, path, headers}, with the path of a stream of events");
    const { id, path } = request;
    streams.get(id)?.abort();
    streams.delete(id);
    if (!path) return;
    if (streams.size >= limits.consoleSocketStreams) {
      return close(POLICY_VIOLATION, `A socket carries ${limits.consoleSocketStreams} streams`);
    }
    const stream = new AbortController();
    streams.set(id, stream);
    const end = await follow(request, stream.signal).catch(() => ({ id, status: 503 }));
    if (stream.signal.aborted) return;
    streams.delete(id);
    send(end);
  });
  socket.addEventListener("close", () => close(1000, ""));
  socket.addEventListener("error", () => close(1011, ""));
  count(0);
}

export function serveConsoleSocket(app: Router): void {
  app.get("/console/socket", (c: AppContext) => {
    if (c.req.header("upgrade")?.toLowerCase() !== "websocket") {
      throw new Refusal(400, "invalid_request", "This route takes only a WebSocket.");
    }
    const { 0: client, 1: server } = new WebSocketPair();
    server.accept();
    relay(server, async ({ path = "", headers }) =>
      app.fetch(new Request(new URL(path, c.req.url), { headers }), c.env, c.executionCtx),
    );
    return new Response(null, { status: 101, webSocket: client });
  });
}
