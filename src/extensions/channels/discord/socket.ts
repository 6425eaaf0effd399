import type { GatewayReceivePayload, GatewaySendPayload } from "discord-api-types/v10";
import type { Host } from "../../../actor/host.ts";

const OP = { dispatch: 0, heartbeat: 1, reconnect: 7, invalidSession: 9, hello: 10, heartbeatAck: 11 };
const HELLO_TIMEOUT_MS = 20_000;
/** Any code but 1000 and 1001, which would end the session. */
const CLOSE_TO_RESUME = 4000;
/** Discord's own code for a session that is over, which stands in for its Invalid Session message. */
export const SESSION_OVER = 4009;

export interface Dispatch {
  t: string;
  s: number;
  d: unknown;
}

export interface SocketListener {
  /** The Identify or the Resume. */
  greeting: GatewaySendPayload;
  lastSeq: number | null;
  onDispatch(event: Dispatch): void;
  /** Called once, and not after `close`. */
  onClose(code: number): void;
}

/** Speaks the Gateway's protocol on an open socket: the greeting, heartbeats, and noticing a dead connection. */
export function runSocket(
  socket: WebSocket,
  host: Pick<Host, "after" | "random">,
  listener: SocketListener,
): { close(code?: number): void } {
  let { lastSeq } = listener;
  let isAcknowledged = true;
  let isOpen = true;
  let cancelTimer = host.after(HELLO_TIMEOUT_MS, () => end(CLOSE_TO_RESUME));

  const send = (payload: object): void => socket.send(JSON.stringify(payload));

  function close(code = CLOSE_TO_RESUME): void {
    if (!isOpen) return;
    isOpen = false;
    cancelTimer();
    socket.close(code);
  }

  function end(code: number): void {
    if (!isOpen) return;
    listener.onClose(code);
    close();
  }

  function beat(intervalMs: number): void {
    if (!isAcknowledged) return end(CLOSE_TO_RESUME);
    isAcknowledged = false;
    cancelTimer = host.after(intervalMs, () => beat(intervalMs));
    send({ op: OP.heartbeat, d: lastSeq });
  }

  function receive({ op, d, s, t }: GatewayReceivePayload): void {
    if (op === OP.hello) {
      const intervalMs = (d as { heartbeat_interval: number }).heartbeat_interval;
      cancelTimer();
      cancelTimer = host.after(intervalMs * host.random(), () => beat(intervalMs));
      send(listener.greeting);
    } else if (op === OP.dispatch) {
      lastSeq = s;
      listener.onDispatch({ t, s, d } as Dispatch);
    } else if (op === OP.heartbeatAck) isAcknowledged = true;
    else if (op === OP.heartbeat) send({ op: OP.heartbeat, d: lastSeq });
    else if (op === OP.reconnect) end(CLOSE_TO_RESUME);
    else if (op === OP.invalidSession) end(d ? CLOSE_TO_RESUME : SESSION_OVER);
  }

  socket.addEventListener("message", ({ data }) => isOpen && receive(JSON.parse(data as string)));
  socket.addEventListener("close", ({ code }) => end(code));
  socket.addEventListener("error", () => end(CLOSE_TO_RESUME));
  socket.accept();
  return { close };
}
