import { defineEndpoint, type Handlers } from "../../actor/handlers.ts";
import { openStream, SSE_HEADERS, SSE_KEEP_ALIVE } from "../../actor/stream.ts";
import { hasExpired, isRevoked, type Watcher, watcherOf } from "../../actor/watcher.ts";
import { messageEvent, type SessionEvent } from "../../api/events.ts";
import { limits } from "../../limits/index.ts";
import { isSpawnKey } from "./keys.ts";
import { isIdle } from "./lifecycle.ts";
import { assertExists } from "./reads.ts";
import type { Session } from "./session.ts";
import { readPage } from "./transcript.ts";

/** Its query names the `Watcher`. With `after=<seq>`, stored messages after that one are replayed first. */
export const eventsEndpoint = defineEndpoint("/events");

/** One page of what the client missed. If that was not all of it, the stream ends there and the client resumes. */
function catchUp(session: Session, after: number | undefined): { events: SessionEvent[]; isComplete: boolean } {
  const { firstSeq, lastSeq } = session.state;
  const events: SessionEvent[] = [];
  let seq = after === undefined ? lastSeq : Math.max(after, firstSeq - 1);
  for (let chars = 0; seq < lastSeq; ) {
    if (chars > limits.contextChars / 4 || events.length > limits.streamBacklogEvents / 2)
      return { events, isComplete: false };
    const page = readPage(session, seq + 1, lastSeq).map(messageEvent);
    events.push(...page);
    chars += JSON.stringify(page).length;
    seq = page.length > 0 ? (page.at(-1) as { seq: number }).seq : lastSeq;
  }
  const { run } = session;
  if (run) events.push({ type: "run", runId: run.id, state: run.phase.state });
  else if (isIdle(session)) events.push({ type: "idle" });
  return { events, isComplete: true };
}

function overSocket(session: Session, watcher: Watcher, events: SessionEvent[], isComplete: boolean): Response {
  const { 0: client, 1: server } = new WebSocketPair();
  session.host.acceptSocket(server);
  server.serializeAttachment(watcher);
  for (const event of events) server.send(JSON.stringify(event));
  if (!isComplete) server.close(1013, "Resume from the last seq");
  return new Response(null, { status: 101, webSocket: client });
}

function overSse(session: Session, watcher: Watcher, events: SessionEvent[], isComplete: boolean): Response {
  const stream = openStream(session.host, SSE_KEEP_ALIVE, () => session.listeners.delete(send));
  const send = (event: SessionEvent): void => {
    if (isRevoked(watcher, session.tenant) || hasExpired(watcher, session.host.now())) return stream.close();
    stream.write(
      `${event.type === "message" ? `id: ${event.seq}\n` : ""}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
    );
    if (session.isRetired) stream.close();
  };
  stream.write(SSE_KEEP_ALIVE);
  session.listeners.add(send);
  events.forEach(send);
  if (!isComplete) stream.close();
  // A client that is cut off before the first message has no event's id, and resumes after this one.
  const start = events[0]?.type === "message" ? events[0].seq - 1 : session.state.lastSeq;
  return new Response(stream.body, { headers: { ...SSE_HEADERS, "x-covey-event-id": String(start) } });
}

export const watch: Handlers<Session> = [
  eventsEndpoint.handle((session: Session, request) => {
    // A client may listen before it writes the first message.
    if (isSpawnKey(session.key)) assertExists(session);
    const after = new URL(request.url).searchParams.get("after");
    const { events, isComplete } = catchUp(session, after === null ? undefined : Number(after));
    return (request.headers.get("upgrade")?.toLowerCase() === "websocket" ? overSocket : overSse)(
      session,
      watcherOf(request),
      events,
      isComplete,
    );
  }),
];
