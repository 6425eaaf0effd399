import { erasing } from "../../actor/actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { type Route, sameRoute } from "../../api/route.ts";
import { phaseChanged, runEnded } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { openChannel } from "./open.ts";
import { threadOf } from "./threads/bound.ts";

/** A sign that raced a quick answer would stay after it. */
const FIRST_DELAY_MS = 300;

/** In memory only: a resumed run starts its sign again. */
const signs = new WeakMap<Session, { route: Route; stop(): void }>();

function startSign(session: Session, route: Route): () => void {
  const stopped = Promise.withResolvers<false>();
  const pause = (delayMs: number): Promise<boolean> => {
    const over = Promise.withResolvers<true>();
    const cancel = session.host.after(delayMs, () => over.resolve(true));
    return Promise.race([stopped.promise, over.promise]).finally(cancel);
  };
  void session.background(async () => {
    try {
      if (!(await pause(FIRST_DELAY_MS))) return;
      const adapter = await openChannel(session.host, session.tenant, route);
      do await adapter.showTyping(route);
      while (await pause(adapter.typingEveryMs));
      await adapter.hideTyping?.(route);
    } catch {
      // The sign is a courtesy, and a service that refuses it or asks for a pause is left alone.
    }
  });
  return () => stopped.resolve(false);
}

function show(session: Session, route: Route | undefined): void {
  const sign = signs.get(session);
  if (sameRoute(sign?.route, route)) return;
  sign?.stop();
  if (route) signs.set(session, { route, stop: startSign(session, route) });
  else signs.delete(session);
}

export function reviewTyping(session: Session): void {
  session.db.afterCommit(() => {
    const { run } = session;
    show(session, run && run.phase.state !== "waiting" ? (run.route ?? threadOf(session)?.route) : undefined);
  });
}

export const typing: Handlers<Session> = [
  phaseChanged.handle(reviewTyping),
  runEnded.handle(reviewTyping),
  erasing.handle((session: Session) => show(session, undefined)),
];
