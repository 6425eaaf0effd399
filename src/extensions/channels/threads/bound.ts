import { keyOf, sessionAddress } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import type { Route } from "../../../api/route.ts";
import { sameChat } from "../../../api/route.ts";
import { assertOpen } from "../../../objects/session/control.ts";
import { otherSessionErased, promptSection, sessionErasing } from "../../../objects/session/hooks.ts";
import type { Session } from "../../../objects/session/session.ts";
import { considerArchive } from "../../../objects/session/subagents/child/archive.ts";
import { acceptFromChat } from "../accept.ts";
import { threadKey } from "../routing.ts";
import { bound, focusOn, followedUp, left, readBindable, released, threadChanged } from "./protocol.ts";
import { threadName } from "./settings.ts";

// What a sub-agent does while a thread is bound to it.

interface Thread {
  route: Route;
  /** The thread's own session. */
  key: string;
  /** The binding ends with the task. */
  forOneRun: boolean;
}

const thread = defineCell<Thread>("thread");

export function threadOf(session: Session): Thread | undefined {
  return session.db.get(thread);
}

export function nameOfBound({ state }: Session): string {
  return threadName(state.label ?? state.title ?? "");
}

function setThread(session: Session, next: Thread | undefined): void {
  session.db.set(thread, next);
  session.send(sessionAddress(session.state.ancestors.at(-1) ?? ""), threadChanged, { threadId: next?.route.threadId });
  considerArchive(session);
}

/** A session has one thread, so it leaves the one that it had. */
export function takeThread(session: Session, route: Route, forOneRun: boolean): void {
  const key = threadKey(route.context?.conversationKey ?? "", route.channel, route.threadId);
  const before = threadOf(session);
  const ownerKey = session.state.ancestors.at(-1) ?? "";
  const request = { route, targetKey: session.key, ownerKey, name: nameOfBound(session) };
  session.db.transact(() => {
    if (before && before.key !== key)
      session.send(sessionAddress(before.key), left, { notice: "It has moved to another thread." });
    setThread(session, { route, key, forOneRun });
    session.send(sessionAddress(key), bound, request);
  });
}

export function leaveThread(session: Session): void {
  const current = threadOf(session);
  if (current) session.send(sessionAddress(current.key), left, { notice: "Its task has ended." });
  setThread(session, undefined);
}

export const boundSession: Handlers<Session> = [
  followedUp.handle(acceptFromChat),

  released.handle((session: Session, _, from) => {
    if (threadOf(session)?.key === keyOf(from)) setThread(session, undefined);
  }),

  sessionErasing.handle((session: Session) => {
    if (threadOf(session)) leaveThread(session);
  }),

  otherSessionErased.handle((session: Session, { key }) => {
    if (threadOf(session)?.key === key) setThread(session, undefined);
  }),

  promptSection.handle(
    (session: Session) =>
      threadOf(session) && "You have a chat thread of your own: people read your replies there, and can answer you.",
  ),

  // Binding shows a session's work to a chat, so it is open only to the chat and the sessions that it came from.
  readBindable.handle((session: Session, { route, sessionKey }) => {
    const { role, ancestors, originRoute, archivedAtMs } = session.state;
    const isOwn = ancestors.includes(sessionKey) || sameChat(originRoute, route);
    return role !== "main" && isOwn && !archivedAtMs ? nameOfBound(session) : undefined;
  }),

  focusOn.handle((session: Session, { route }) => {
    assertOpen(session);
    takeThread(session, route, false);
  }),
];
