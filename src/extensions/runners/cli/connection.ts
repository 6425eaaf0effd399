import { text } from "node:stream/consumers";
import type { WebSocket } from "ws";
import { ServiceError } from "../../../cli/client.ts";
import { messageOf } from "../../../refusal.ts";
import { runnerLimits } from "../limits.ts";
import { CLOSED, type Signal } from "../wire.ts";
import { isFinal, pause } from "./service.ts";

export interface Listener {
  opened(): void;
  heard(signal: Signal): void;
  lost(reason: string): void;
}

const FINAL_CODES = new Map<number, ServiceError>([
  [CLOSED.revoked, new ServiceError(401, "unauthorized", "This runner's key has been revoked.")],
  [CLOSED.replaced, new ServiceError(409, "replaced", "Another runner has connected under this name.")],
  [CLOSED.deleted, new ServiceError(410, "gone", "This runner's tenant has been deleted.")],
]);

/** Resolves, with the reason, when the socket has closed. The platform answers a ping without waking an object. */
function endOf(socket: WebSocket): Promise<unknown> {
  let isAlive = true;
  const pinging = setInterval(() => {
    if (!isAlive) socket.terminate();
    else if (socket.readyState === socket.OPEN) socket.ping();
    isAlive = false;
  }, runnerLimits.runnerPingMs);
  socket.on("pong", () => {
    isAlive = true;
  });
  return new Promise((resolve) => {
    socket.on("error", resolve);
    socket.on("close", (code) => resolve(FINAL_CODES.get(code) ?? `it closed with code ${code}`));
    socket.on("unexpected-response", (_request, response) => {
      const refusal = (body: string): ServiceError => {
        const { type, message } = JSON.parse(body).error;
        return new ServiceError(response.statusCode ?? 500, type, message);
      };
      // An answer that is not Covey's may be a proxy's, and pass.
      resolve(
        text(response)
          .then(refusal)
          .catch(() => `the answer was HTTP ${response.statusCode}, and not Covey's`),
      );
    });
  }).finally(() => clearInterval(pinging));
}

/** Connects again and again. It throws when the service refuses this runner for good, or when `signal` aborts. */
export async function stayConnected(open: () => WebSocket, listener: Listener, signal: AbortSignal): Promise<never> {
  for (let failures = 1; ; failures++) {
    const socket = open();
    const hangUp = (): void => socket.terminate();
    signal.addEventListener("abort", hangUp);
    socket.on("open", () => {
      failures = 1;
      listener.opened();
    });
    socket.on("message", (data) => listener.heard(JSON.parse(String(data))));
    const cause = await endOf(socket);
    signal.removeEventListener("abort", hangUp);
    hangUp();
    signal.throwIfAborted();
    if (isFinal(cause)) throw cause;
    if (failures === 1) listener.lost(messageOf(cause));
    await pause(failures, signal);
  }
}
