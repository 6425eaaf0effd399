import type { Handlers } from "../../../actor/handlers.ts";
import { childEnded, runEnded, spawningCollector, workStopped } from "../../../objects/session/hooks.ts";
import type { Session } from "../../../objects/session/session.ts";
import { endWaits, giveUpTimer } from "./agents-wait.ts";
import { spawnCollector, startQueued, stopQueued } from "./collectors.ts";

export const swarmHandlers: Handlers<Session> = [
  spawningCollector.handle((session: Session, { args, inTurn }) => spawnCollector(session, args, inTurn)),

  childEnded.handle((session: Session, { child }) => {
    if (child.extras.groupId === undefined) return;
    startQueued(session);
    endWaits(session, ({ ids }) => ids.includes(child.spawn.runId));
  }),

  giveUpTimer.handle((session: Session, callId) => endWaits(session, (waiter) => waiter.callId === callId)),
  runEnded.handle((session: Session) => endWaits(session, ({ inTurn }) => inTurn)),
  workStopped.handle((session: Session) => {
    const stopped = new Set(stopQueued(session));
    if (stopped.size > 0) endWaits(session, ({ ids, inTurn }) => !inTurn && ids.some((id) => stopped.has(id)));
  }),
];
