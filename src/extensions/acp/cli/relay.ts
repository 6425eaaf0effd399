import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type AnyMessage, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";
import type { WebSocket } from "ws";
import type { Program } from "../../../cli/programs/program.ts";
import { isTable } from "../../../config/document.ts";
import { messageOf } from "../../../refusal.ts";
import { acpLimits } from "../limits.ts";
import { EXITED, HANG_UP, PING } from "../wire.ts";
import { confined } from "./confine.ts";

const GOING_AWAY = 1001;

export interface Relay {
  /** Resolves, with the reason, when the harness is gone and the connection is closed. */
  ended: Promise<string>;
  end(reason: string): Promise<string>;
}

/** Passes messages between a connection and its harness. When either ends, so does the other. */
export function relay(socket: WebSocket, harness: Program, root: string): Relay {
  const { promise: ending, resolve: end } = Promise.withResolvers<{ reason: string; isFailure?: true }>();
  const output = Readable.toWeb(harness.stdout) as ReadableStream<Uint8Array>;
  const stream = ndJsonStream(Writable.toWeb(harness.stdin), output, {
    maxMessageBytes: acpLimits.harnessMessageBytes,
  });
  const writer = stream.writable.getWriter();
  const send = (message: object): Promise<unknown> =>
    new Promise((resolve) => socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }), resolve));

  socket.on("message", (data) => {
    let id: unknown = null;
    try {
      const message: unknown = JSON.parse(String(data));
      if (!isTable(message)) throw new Error("A message is one JSON object.");
      id = message.id ?? null;
      if (message.method === PING) void send({ id, result: {} });
      else if (message.method === HANG_UP) end({ reason: "its run is over" });
      // A harness that takes no more input has exited, which is reported below.
      else writer.write(confined(message, root) as AnyMessage).catch(() => {});
    } catch (error) {
      void send({ id, error: RequestError.invalidParams(undefined, messageOf(error)).toErrorResponse() });
    }
  });
  socket.on("error", (error) => end({ reason: error.message }));
  socket.on("close", () => end({ reason: "the connection closed" }));

  let isAlive = true;
  socket.on("pong", () => {
    isAlive = true;
  });
  const pinging = setInterval(() => {
    if (!isAlive) end({ reason: "the service answers no ping" });
    isAlive = false;
    socket.ping();
  }, acpLimits.harnessAnswerMs);

  const forward = async (): Promise<void> => {
    for await (const message of stream.readable) await send(message);
  };
  const forwarded = forward().catch((error) => end({ reason: `broke off (${messageOf(error)})`, isFailure: true }));
  void harness.exited.then(async (reason) => {
    // Its last messages go first. A process that it left behind can hold its output open.
    await harness.stop();
    await Promise.race([forwarded, sleep(acpLimits.harnessGraceMs, undefined, { ref: false })]);
    end({ reason, isFailure: true });
  });

  const ended = ending.then(async ({ reason, isFailure }) => {
    clearInterval(pinging);
    await harness.stop();
    const cause = isFailure ? `The harness ${reason}. ${harness.lastWords()}`.trim() : undefined;
    if (cause) void send({ method: EXITED, params: { cause } });
    socket.close(GOING_AWAY, cause ? "" : reason.slice(0, 100));
    // A peer that is gone never answers the close.
    setTimeout(() => socket.terminate(), acpLimits.harnessGraceMs).unref();
    return cause ?? reason;
  });
  return {
    ended,
    end(reason) {
      end({ reason });
      return ended;
    },
  };
}
