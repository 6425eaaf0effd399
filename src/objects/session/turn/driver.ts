import { limits } from "../../../limits/index.ts";
import { deadlineOf } from "../clock.ts";
import { armRunTimer, endRun, wakeRun } from "../lifecycle.ts";
import type { Session, Turn } from "../session.ts";
import type { Phase, Run } from "../state.ts";
import { leaseHasExpired, renewLease } from "../subagents/child/lease.ts";
import { hasActiveChildren } from "../subagents/parent/records.ts";
import { isCurrent } from "./guard.ts";
import { runTurn } from "./turn.ts";

/** Starts the turn of a run that is ready, without waiting for the alarm. */
function launch(session: Session): void {
  const phase = session.run?.phase;
  if (phase?.state !== "running" || phase.begun) return;
  const run = session.updateRun({ phase: { state: "running", begun: true } });
  armRunTimer(session, run);
  session.db.afterCommit(() => {
    const controller = new AbortController();
    const turn: Turn = {
      runId: run.id,
      attempt: run.attempt,
      signal: controller.signal,
      abort: () => controller.abort(),
    };
    // A later part of the same transaction may have paused or ended the run.
    if (!isCurrent(session, turn)) return;
    session.turn = turn;
    void session.background(async () => {
      try {
        await runTurn(session, turn);
      } finally {
        if (session.turn === turn) session.turn = undefined;
      }
    });
  });
}

/** The run is stored as running, and has no turn. It goes through the lane again, which confirms its lease. */
function recover(session: Session, { recovery }: Run): void {
  const nowMs = session.host.now();
  const count = recovery && nowMs - recovery.atMs < limits.recoveryWindowMs ? recovery.count + 1 : 1;
  const tombstoned = count > limits.recoveries;
  session.log("warn", tombstoned ? "run.tombstoned" : "run.recovered", { count });
  session.update({ abortedLastRun: true, tombstoned });
  if (tombstoned) {
    const error = `The run was cut off ${count} times in a row without progress, so it has a tombstone and is not resumed.`;
    return endRun(session, { outcome: "unknown", error });
  }
  session.updateRun({ recovery: { count, atMs: nowMs, told: recovery?.told ?? false } });
  wakeRun(session);
}

export function tick(session: Session): void {
  const { run, turn } = session;
  if (!run) return;
  const { phase } = run;
  const nowMs = session.host.now();
  const deadline = deadlineOf(session, run);
  if (deadline.atMs <= nowMs) return endRun(session, { outcome: "timeout", error: deadline.reason });
  if (phase.state === "waiting" && (phase.untilMs ?? Infinity) <= nowMs) return wakeRun(session);
  if (phase.state !== "running") return armRunTimer(session, run);
  if (phase.begun && !(turn && isCurrent(session, turn))) return recover(session, run);
  if (leaseHasExpired(session)) return wakeRun(session);
  if (!phase.begun) return launch(session);
  armRunTimer(session, run);
  renewLease(session, run);
  session.runtime?.heartbeat?.(session);
}

/** Results that come in together should share a turn, so while more are expected the turn waits for the alarm. */
export function launchUnlessResultsFollow(session: Session, run: Run, from: Phase | undefined): void {
  const isWoken = from?.state === "waiting" || (!from && run.cause === "result");
  if (!session.chain.isLong && !(isWoken && hasActiveChildren(session))) launch(session);
}

export function resumeAfterSuspension(session: Session): void {
  const phase = session.run?.phase;
  if (phase?.state === "waiting" && phase.on === "suspension") wakeRun(session);
}
