import { createParser } from "eventsource-parser";
import type { SocketFrame, SocketRequest } from "../../../api/socket.ts";
import { headersOf } from "./account.ts";
import { ApiError, isFinal } from "./api.ts";
import { pause, untilVisible } from "./store.ts";
import { forRequest } from "./users.ts";

// The window's one lasting connection, which carries all of its streams of events.

const LONGEST_PAUSE_MS = 5000;

interface Connection {
  socket: WebSocket;
  opened: Promise<unknown>;
  readers: Map<number, (frame: SocketFrame) => void>;
}

let current: Connection | undefined;
let lastId = 0;

function connect(): Connection {
  if (current && current.socket.readyState <= WebSocket.OPEN) return current;
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/console/socket`);
  const readers: Connection["readers"] = new Map();
  socket.onmessage = ({ data }) => {
    const frame: SocketFrame = JSON.parse(data);
    readers.get(frame.id)?.(frame);
  };
  socket.onclose = () => {
    for (const [id, read] of readers) read({ id, status: 0 });
  };
  current = { socket, readers, opened: new Promise((resolve) => socket.addEventListener("open", resolve)) };
  return current;
}

/** Gives the text of one stream to `onText` until it ends, or `signal` aborts. */
function read(request: Omit<SocketRequest, "id">, signal: AbortSignal, onText: (text: string) => void): Promise<void> {
  const { socket, opened, readers } = connect();
  const id = ++lastId;
  const send = (message: SocketRequest) =>
    void opened.then(() => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message)));
  return new Promise<void>((resolve, reject) => {
    readers.set(id, (frame) => {
      if ("text" in frame) onText(frame.text);
      else if (frame.status === 200) resolve();
      else reject(new ApiError(frame.status, frame.body));
    });
    signal.addEventListener("abort", () => resolve());
    send({ id, ...request });
  }).finally(() => {
    readers.delete(id);
    send({ id });
  });
}

interface Follower<Event> {
  onEvent(event: Event): void;
  /** The stream has begun, or begun again. */
  onOpen?(): void;
  /** It broke, and will be tried again. */
  onBreak(error: unknown): void;
  /** Whether to ask for what was missed in between. */
  resumes?: boolean;
}

/** Follows a stream until `signal` aborts or it is refused. A hidden tab lets go, so that it keeps no object awake. */
export async function follow<Event>(named: string, signal: AbortSignal, follower: Follower<Event>): Promise<void> {
  const { path, headers: user } = forRequest(named);
  const headers = { ...headersOf(), ...user };
  for (let failures = 0; ; await pause(Math.min(200 * 2 ** failures, LONGEST_PAUSE_MS))) {
    await untilVisible();
    if (signal.aborted) return;
    const attempt = new AbortController();
    document.addEventListener("visibilitychange", () => attempt.abort(), { signal: attempt.signal });
    const parser = createParser({
      onEvent({ id, data }) {
        if (id && follower.resumes) headers["last-event-id"] = id;
        follower.onEvent(JSON.parse(data));
      },
    });
    let isOpen = false;
    try {
      await read({ path, headers }, AbortSignal.any([signal, attempt.signal]), (text) => {
        if (!isOpen) follower.onOpen?.();
        isOpen = true;
        failures = 0;
        parser.feed(text);
      });
    } catch (error) {
      if (isFinal(error)) throw error;
      if (failures++ > 0) follower.onBreak(error);
    } finally {
      attempt.abort();
    }
  }
}
