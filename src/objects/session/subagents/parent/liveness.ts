import { sessionAddress } from "../../../../actor/address.ts";
import { defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { checking } from "../../../../actor/maintenance.ts";
import { withTimeout } from "../../../../actor/time.ts";
import type { TaskProgress } from "../../../../api/records.ts";
import { limits } from "../../../../limits/index.ts";
import type { Session } from "../../session.ts";
import { type Child, readProgress, stop } from "../protocol.ts";
import { acceptResult } from "./handover.ts";
import { changeChild, childrenIn, countIn, findChild } from "./records.ts";
import { hasEnded } from "./transition.ts";

const livenessTimer = defineTimer("children.liveness");
/** A child that cannot be reached, or has ended and not said so, is asked this often before it counts as dead. */
const ASKS = 3;

/** The children to check on. A waiting child has stored what it waits for and cannot lose it, so it is not asked. */
function watched(session: Session): Child[] {
  return [
    ...childrenIn(session, "active").filter((child) => child.progress.state !== "waiting"),
    ...childrenIn(session, "stopping"),
  ];
}

export function watchLiveness(session: Session): void {
  if (countIn(session, "active") + countIn(session, "stopping") === 0) session.timers.clear(livenessTimer);
  else session.timers.setBy(livenessTimer, session.host.now() + limits.staleMs);
}

/** Gives nothing for a child that has no record of the run, and "unreachable" for one that does not answer. */
export function askProgress(session: Session, { spawn }: Child): Promise<TaskProgress | undefined | "unreachable"> {
  const asked = (): Promise<TaskProgress | undefined> =>
    session.ask(sessionAddress(spawn.sessionKey), readProgress, { runId: spawn.runId });
  return withTimeout(session.host, limits.heartbeatMs, asked).catch(() => "unreachable" as const);
}

function declareDead(session: Session, { spawn, epoch, progress }: Child): void {
  const error = `The run gave no sign of life for ${(ASKS * limits.staleMs) / 60_000} minutes.`;
  const ended: TaskProgress = {
    ...progress,
    state: "ended",
    outcome: "unknown",
    endedAt: session.host.now(),
    lastError: error,
  };
  session.log("warn", "child.dead", { childRunId: spawn.runId });
  session.send(sessionAddress(spawn.sessionKey), stop, { reason: error });
  acceptResult(session, {
    runId: spawn.runId,
    epoch,
    progress: ended,
    result: error,
    silent: false,
    unreadSteers: 0,
    extras: {},
  });
}

async function check(session: Session, asked: Child): Promise<void> {
  const address = session.resolve(sessionAddress(asked.spawn.sessionKey));
  session.sender.removeAcked();
  const isOnItsWay = asked.progress.state === "queued" && session.sender.outbox.destinations().includes(address);
  const answer = await askProgress(session, asked);
  session.db.transact(() => {
    const child = findChild(session, asked.spawn.runId);
    if (!child || hasEnded(child) || (answer === undefined && isOnItsWay)) return;
    const isAlive = typeof answer === "object" && answer.state !== "ended";
    if (isAlive) changeChild(session, child.spawn.runId, { type: "heard" });
    else if ((child.unreachable ?? 0) + 1 < ASKS) changeChild(session, child.spawn.runId, { type: "unreachable" });
    else declareDead(session, child);
  });
}

export const liveness: Handlers<Session> = [
  livenessTimer.handle((session: Session) => {
    const children = watched(session);
    if (children.length > 0) watchLiveness(session);
    for (const child of children) {
      const isSilent = session.host.now() - child.heardAtMs >= limits.staleMs / 2;
      if (isSilent) session.db.afterCommit(() => void session.background(() => check(session, child)));
    }
  }),

  checking.handle((session: Session, { fix, busy, findings }) => {
    for (const status of ["active", "stopping", "stored", "consumed"] as const) {
      const count = countIn(session, status);
      if (count > 0) busy.push(`${count} children are ${status}`);
    }
    for (const child of watched(session).filter(({ unreachable }) => unreachable)) {
      findings.push({
        runId: child.spawn.runId,
        problem: "The run is stale: it did not answer when it was asked.",
        fixed: fix,
      });
      if (fix) declareDead(session, child);
    }
  }),
];
