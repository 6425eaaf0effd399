import { erasing } from "../../actor/actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { type Route, sameRoute } from "../../api/route.ts";
import { phaseChanged, runEnded } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { openChannel } from "./open.ts";
import { threadOf } from "./threads/bound.ts";

/** Without a delay, the typing indicator could arrive after a quick answer and stay on screen. */
const FIRST_DELAY_MS = 300;

/** Kept in memory only: a resumed run starts its typing indicator again. */
const indicators = new WeakMap<Session, { route: Route; stop(): void }>();

function startIndicator(session: Session, route: Route): () => void {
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
      // The indicator is optional, so it is not retried if the service refuses it or asks for a pause.
    }
  });
  return () => stopped.resolve(false);
}

function show(session: Session, route: Route | undefined): void {
  const indicator = indicators.get(session);
  if (sameRoute(indicator?.route, route)) return;
  indicator?.stop();
  if (route) indicators.set(session, { route, stop: startIndicator(session, route) });
  else indicators.delete(session);
}

export function reviewTyping(session: Session): void {
  session.db.afterCommit(() => {
    const { run } = session;
    show(
      session,
      run && run.phase.state !== "waiting" && !run.route?.private ? (run.route ?? threadOf(session)?.route) : undefined,
    );
  });
}

export const typing: Handlers<Session> = [
  phaseChanged.handle(reviewTyping),
  runEnded.handle(reviewTyping),
  erasing.handle((session: Session) => show(session, undefined)),
];
