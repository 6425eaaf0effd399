// A program gets a WebSocket of its own. The hub asks the runner to open one, and joins it to the session's.
import type { Actor } from "../../../actor/actor.ts";
import { withTimeout } from "../../../actor/time.ts";
import { Refusal } from "../../../refusal.ts";
import { runnerLimits } from "../limits.ts";
import { dialAnswerSchema, type Signal } from "../wire.ts";
import { nameOf, openSockets, signal } from "./state.ts";

interface Programs {
  dials: Map<string, { message: Signal; answer(response: Response): void }>;
  sockets: Set<WebSocket>;
}

/** Both ends are connected, so memory will do. */
const programs = new WeakMap<Actor, Programs>();

function programsOf(hub: Actor): Programs {
  if (!programs.has(hub)) programs.set(hub, { dials: new Map(), sockets: new Set() });
  return programs.get(hub) as Programs;
}

export async function dial(hub: Actor, request: Request): Promise<Response> {
  const { dials } = programsOf(hub);
  const id = hub.host.uuid();
  const message: Signal = { ...JSON.parse(new URL(request.url).searchParams.get("program") ?? ""), type: "dial", id };
  const answered = new Promise<Response>((answer) => dials.set(id, { message, answer }));
  signal(hub, message);
  try {
    return await withTimeout(hub.host, runnerLimits.runnerDialMs, () => answered);
  } catch {
    const problem = openSockets(hub).length > 0 ? "does not answer" : "is not connected";
    return new Response(`The runner "${nameOf(hub)}" ${problem}.`, { status: 503 });
  } finally {
    dials.delete(id);
  }
}

/** For a runner that has just connected. */
export function repeatDials(hub: Actor): void {
  for (const { message } of programsOf(hub).dials.values()) signal(hub, message);
}

export function closePrograms(hub: Actor): void {
  for (const socket of programsOf(hub).sockets) socket.close(1001, "the runner was disconnected");
}

function accept(hub: Actor): { client: WebSocket; server: WebSocket } {
  const { sockets } = programsOf(hub);
  const { 0: client, 1: server } = new WebSocketPair();
  server.accept();
  sockets.add(server);
  for (const type of ["close", "error"] as const) server.addEventListener(type, () => sockets.delete(server));
  return { client, server };
}

function forward(from: WebSocket, to: WebSocket): void {
  from.addEventListener("message", ({ data }) => to.readyState === WebSocket.OPEN && to.send(data));
  from.addEventListener("close", ({ reason }) => to.close(1001, reason));
  from.addEventListener("error", () => to.close(1001, "the connection broke"));
}

export function answerDial(hub: Actor, id: string): Response {
  const { dials } = programsOf(hub);
  if (!dials.has(id)) throw new Refusal(404, "not_found", "Nobody waits for this program.");
  const runner = accept(hub);
  const onFirstFrame = async ({ data }: MessageEvent): Promise<void> => {
    const waiting = dials.get(id);
    dials.delete(id);
    const { status, message } = dialAnswerSchema.parse(JSON.parse(String(data)));
    if (!waiting || status !== 101) {
      runner.server.close(1000);
      return waiting?.answer(new Response(message, { status }));
    }
    const session = accept(hub);
    forward(runner.server, session.server);
    forward(session.server, runner.server);
    waiting.answer(new Response(null, { status: 101, webSocket: session.client }));
  };
  runner.server.addEventListener(
    "message",
    (event) => void onFirstFrame(event).catch(() => runner.server.close(1002)),
    {
      once: true,
    },
  );
  return new Response(null, { status: 101, webSocket: runner.client });
}
