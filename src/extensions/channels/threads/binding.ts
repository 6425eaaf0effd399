import { type Address, keyOf, sessionAddress } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { otherSessionErased, sessionErasing } from "../../../objects/session/hooks.ts";
import type { Session } from "../../../objects/session/session.ts";
import type { ChatMessage } from "../accept.ts";
import { postToChat } from "../post.ts";
import { type BindingRequest, bound, followedUp, left, released, spoke } from "./protocol.ts";
import { threadSettings } from "./settings.ts";

// What a thread's own session does while the thread is bound.

export interface Binding extends BindingRequest {
  boundAtMs: number;
  activeAtMs: number;
  /** 0 is never. */
  idleMs: number;
  maxAgeMs: number;
}

const binding = defineCell<Binding>("thread.binding");
const expiry = defineTimer("thread.expiry");
const HOUR_MS = 3_600_000;

export function bindingOf(session: Session): Binding | undefined {
  return session.db.get(binding);
}

export function endsOf({ activeAtMs, idleMs, boundAtMs, maxAgeMs }: Binding): { idleAtMs: number; oldAtMs: number } {
  return { idleAtMs: idleMs ? activeAtMs + idleMs : Infinity, oldAtMs: maxAgeMs ? boundAtMs + maxAgeMs : Infinity };
}

export function saveBinding(session: Session, next: Binding): void {
  const dueMs = Math.min(...Object.values(endsOf(next)));
  session.db.transact(() => {
    session.db.set(binding, next);
    if (dueMs === Infinity) session.timers.clear(expiry);
    else session.timers.set(expiry, dueMs);
  });
}

export function unbind(session: Session, { targetKey }: Binding): void {
  session.db.transact(() => {
    session.db.set(binding, undefined);
    session.timers.clear(expiry);
    session.send(sessionAddress(targetKey), released, undefined);
  });
}

/** Sends a person's message on to the bound session. False if the thread is not bound. */
export function passToBound(session: Session, said: Omit<ChatMessage, "route">, senderId: string): boolean {
  const current = bindingOf(session);
  if (!current) return false;
  saveBinding(session, { ...current, activeAtMs: session.host.now() });
  const route = { ...current.route, context: { ...current.route.context, senderId } };
  session.send(sessionAddress(current.targetKey), followedUp, { ...said, route });
  return true;
}

export function unboundNotice({ name }: Binding): string {
  return `This thread is no longer bound to ${JSON.stringify(name)}.`;
}

function end(session: Session, current: Binding, reason: string): void {
  unbind(session, current);
  postToChat(session, current.route, { text: `${unboundNotice(current)} ${reason}` });
}

/** A session that has been replaced in this thread may not have heard of that yet. */
function bindingTo(session: Session, from: Address): Binding | undefined {
  const current = bindingOf(session);
  return current?.targetKey === keyOf(from) ? current : undefined;
}

export const threadBinding: Handlers<Session> = [
  bound.handle((session: Session, request) => {
    const before = bindingOf(session);
    if (before && before.targetKey !== request.targetKey) unbind(session, before);
    const { idleHours, maxAgeHours } = threadSettings(session.config, request.route);
    const nowMs = session.host.now();
    const times = { boundAtMs: nowMs, activeAtMs: nowMs, idleMs: idleHours * HOUR_MS, maxAgeMs: maxAgeHours * HOUR_MS };
    saveBinding(session, { ...request, ...times });
  }),

  spoke.handle((session: Session, _, from) => {
    const current = bindingTo(session, from);
    if (current) saveBinding(session, { ...current, activeAtMs: session.host.now() });
  }),

  left.handle((session: Session, { notice }, from) => {
    const current = bindingTo(session, from);
    if (current) end(session, current, notice);
  }),

  sessionErasing.handle((session: Session) => {
    const current = bindingOf(session);
    if (current) unbind(session, current);
  }),

  // The notice leaves out the session's name, which is a part of its text.
  otherSessionErased.handle((session: Session, { key }) => {
    const current = bindingOf(session);
    if (current?.targetKey !== key) return;
    unbind(session, current);
    postToChat(session, current.route, { text: "This thread is no longer bound. Its session has been erased." });
  }),

  expiry.handle((session: Session) => {
    const current = bindingOf(session);
    if (!current) return;
    const { idleAtMs, oldAtMs } = endsOf(current);
    const cause = oldAtMs <= idleAtMs ? "it reached its maximum age" : "it was idle";
    end(session, current, `The binding has expired: ${cause}.`);
  }),
];
