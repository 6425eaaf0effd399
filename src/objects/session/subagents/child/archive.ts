import { defineCell } from "../../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { expireSession } from "../../../tenant/protocol.ts";
import { isIdle } from "../../lifecycle.ts";
import { publish } from "../../publish.ts";
import type { Session } from "../../session.ts";
import { handedOver } from "../protocol.ts";
import { originCell } from "./start.ts";

const isHandedOver = defineCell<true>("handedOver");
const archiveTimer = defineTimer("archive");

/** When the session is to be archived, unless something still holds it. The time counts from its last run's end. */
function archiveAtMs(session: Session): number | undefined {
  if (!session.db.get(isHandedOver) || session.state.archivedAtMs) return undefined;
  if (!isIdle(session) || session.chat?.threads.of(session)) return undefined;
  const { archiveAfterMinutes } = session.config.agents.defaults.subagents;
  const endedAtMs = session.lastRun?.endedAtMs ?? session.state.updatedAtMs;
  if (session.db.get(originCell)?.cleanup === "delete") return endedAtMs;
  return archiveAfterMinutes > 0 ? endedAtMs + archiveAfterMinutes * 60_000 : undefined;
}

/** Call it when a reason to keep the session has gone. The timer decides after the open transaction has committed. */
export function considerArchive(session: Session): void {
  if (session.db.get(isHandedOver) && !session.state.archivedAtMs) session.timers.set(archiveTimer, session.host.now());
}

/** For a child whose requester will never confirm a hand-over, as after an import. */
export function releaseForArchive(session: Session): void {
  session.db.set(isHandedOver, true);
  considerArchive(session);
}

/** Call it when the result has been sent. Unlike `considerArchive`, it costs no alarm before the session is due. */
export function releaseUnconfirmed(session: Session): void {
  session.db.set(isHandedOver, true);
  const atMs = archiveAtMs(session);
  if (atMs !== undefined) session.timers.set(archiveTimer, atMs);
}

function archiveWhenDue(session: Session): void {
  const atMs = archiveAtMs(session);
  if (atMs === undefined) return;
  if (atMs > session.host.now()) return session.timers.set(archiveTimer, atMs);
  session.update({ archivedAtMs: session.host.now() });
  session.runtime?.release?.(session);
  // Publish at once. No later change could share the update, and a delay would cost an alarm.
  publish(session);
}

export const archive: Handlers<Session> = [
  handedOver.handle((session: Session) => {
    session.db.set(isHandedOver, true);
    archiveWhenDue(session);
  }),
  archiveTimer.handle(archiveWhenDue),
  // It starts again empty, with no tombstone, so that its key answers like any unknown one.
  expireSession.handle(async (session: Session) => {
    if (!session.state.archivedAtMs) return;
    await session.parts.files?.release(session);
    await session.erase(session.self.tenant);
  }),
];
