import { defineTimer } from "../../actor/handlers.ts";
import { NO_USAGE } from "../../api/entries.ts";
import type { RunEnding } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";
import { clockAt, deadlineOf } from "./clock.ts";
import { closeRun } from "./closing.ts";
import { notify } from "./control.ts";
import { phaseChanged, runBegan, runEnded, workStopped } from "./hooks.ts";
import {
  dropItems,
  enterTranscript,
  type InboxItem,
  readableItems,
  readNotes,
  takeItem,
  waitingItems,
} from "./inbox.ts";
import { abandonOpenCalls } from "./open-calls.ts";
import { publish } from "./publish.ts";
import { addRunToCompletions, resumeCompletion, stopCompletions } from "./requests/answers.ts";
import { lastRunCell, runCell, type Session } from "./session.ts";
import type { EndedRun, Ending, Phase, Run, RunTask } from "./state.ts";
import { openBudget } from "./subagents/budget.ts";
import { considerArchive } from "./subagents/child/archive.ts";
import { abandonFork } from "./subagents/child/fork.ts";
import { leaseHasExpired, needsSlot, releaseLease, updateLease } from "./subagents/child/lease.ts";
import { dropUnanswered, retryUnanswered } from "./subagents/parent/answering.ts";
import { stopChildren } from "./subagents/parent/control.ts";
import { countAnnouncing, countIn, hasActiveChildren } from "./subagents/parent/records.ts";
import { areResultsDue, endWait, isWaiting } from "./subagents/parent/yield.ts";
import { cancelApprovals } from "./tools/approvals.ts";
import { failPendingReplies, replyToPeers } from "./tools/sessions/exchange.ts";
import { launchUnlessResultsFollow } from "./turn/driver.ts";

// Every change of a run's phase is made here, inside the caller's transaction.

/** A run's one timer: it starts the turn, is its heartbeat, and ends its waits and its time. */
export const runTimer = defineTimer("run");

export function armRunTimer(session: Session, run: Run): void {
  const { phase } = run;
  const nowMs = session.host.now();
  const phaseDueMs =
    phase.state === "running"
      ? nowMs + (phase.begun ? limits.heartbeatMs : 0)
      : ((phase.state === "waiting" ? phase.untilMs : undefined) ?? Infinity);
  const dueMs = Math.min(phaseDueMs, deadlineOf(session, run).atMs);
  if (dueMs === Infinity) session.timers.clear(runTimer);
  else session.timers.set(runTimer, dueMs);
}

function abortTurn(session: Session): void {
  const { turn } = session;
  if (turn) session.db.afterCommit(() => turn.abort());
}

function enterPhase(session: Session, phase: Phase, isNew = false): void {
  const before = session.run as Run;
  const nowMs = session.host.now();
  const clock = clockAt(before, nowMs);
  const run = session.updateRun({
    phase,
    phaseSinceMs: nowMs,
    clock: phase.state === "waiting" && phase.on === "children" ? { ...clock, turnMs: 0 } : clock,
    // Going from queued to running is the same attempt: the lane has granted what that attempt asked for.
    attempt: before.attempt + (before.phase.state === "queued" && phase.state === "running" ? 0 : 1),
    startedAtMs: before.startedAtMs ?? (phase.state === "running" ? nowMs : undefined),
  });
  abortTurn(session);
  armRunTimer(session, run);
  session.broadcast({ type: "run", runId: run.id, state: phase.state });
  const from = isNew ? undefined : before.phase;
  updateLease(session, run, from);
  launchUnlessResultsFollow(session, run, from);
  session.emit(phaseChanged, { run, from });
}

function readyPhase(session: Session): Phase {
  return needsSlot(session.state) ? { state: "queued" } : { state: "running", begun: false };
}

/** Sets the run to work, or to queue for it. A turn that is under way is dropped. */
export function wakeRun(session: Session): void {
  enterPhase(session, readyPhase(session));
}

export function admitRun(session: Session): void {
  enterPhase(session, { state: "running", begun: false });
}

export function pauseRun(session: Session, on: string, untilMs?: number): void {
  enterPhase(session, { state: "waiting", on, untilMs });
}

export function lastEnding({ lastRun }: Session): RunEnding | undefined {
  return lastRun && { runId: lastRun.id, outcome: lastRun.outcome, error: lastRun.error };
}

/** A run that fails or is stopped leaves no entry of its own, so the next one's first says how it ended. */
function withPreviousRun(session: Session, item: InboxItem): InboxItem {
  const previousRun = lastEnding(session);
  return previousRun && previousRun.outcome !== "success"
    ? { ...item, message: { ...item.message, previousRun } }
    : item;
}

/** Starts a run in an idle session. Its first message is `item`'s, unless `deferred` leaves that to the caller. */
export function beginRun(session: Session, item: InboxItem, task?: RunTask, deferred = false): void {
  const nowMs = session.host.now();
  const cause = item.kind === "result" ? "result" : "message";
  const id = (cause === "message" && item.runId) || session.host.uuid();
  const { route, model, thinking, instructions, extras = {} } = item;
  const run: Run = {
    id,
    rootRunId: item.rootRunId ?? id,
    task,
    cause,
    route,
    model,
    thinking,
    instructions,
    extras,
    phase: { state: "queued" },
    phaseSinceMs: nowMs,
    attempt: 0,
    revision: 0,
    clock: { workedMs: 0, turnMs: 0, countedMs: 0 },
    createdAtMs: nowMs,
    lastProgressAtMs: nowMs,
    steps: 0,
    usage: NO_USAGE,
  };
  session.db.set(runCell, run);
  session.log("debug", "run.began");
  if (!deferred) enterTranscript(session, withPreviousRun(session, item));
  openBudget(session, extras.budget);
  resumeCompletion(session, session.run as Run);
  session.emit(runBegan, session.run as Run);
  enterPhase(session, leaseHasExpired(session) ? { state: "queued" } : { state: "running", begun: false }, true);
}

export function endRun(session: Session, ending: Ending): void {
  if (!session.run) return;
  abandonOpenCalls(session);
  const run = session.updateRun({});
  const nowMs = session.host.now();
  const unread = dropItems(session, (item) => item.kind === "steer");
  const clock = clockAt(run, nowMs);
  const ended: EndedRun = {
    ...run,
    ...ending,
    instructions: undefined,
    clock,
    endedAtMs: nowMs,
    // A fork's task is queued in the inbox as a steer, but must not be counted as one.
    unreadSteers: unread.filter(({ message }) => message.source.kind !== "task").length,
  };
  const { outcome, error } = ending;
  session.log(outcome === "success" ? "debug" : "info", "run.ended", { outcome, steps: run.steps });
  abortTurn(session);
  session.db.set(runCell, undefined);
  session.db.set(lastRunCell, ended);
  session.timers.clear(runTimer);
  session.update(outcome === "success" ? { abortedLastRun: false, tombstoned: undefined } : {});
  session.broadcast({ type: "run", runId: run.id, state: "ended", outcome, error });
  tidyAfter(session, ended);
  session.emit(runEnded, ended);
  if (run.task && outcome !== "success") raiseEpoch(session, "Its requester's run ended.");
  closeRun(session, ended);
  readNotes(session);
  advance(session);
  // Nothing will follow that could share the report, and waiting would cost an alarm.
  if (isIdle(session)) publish(session);
}

/** Settles all that waited on the run, or that it held. */
function tidyAfter(session: Session, run: EndedRun): void {
  if (run.phase.state !== "waiting") releaseLease(session, run);
  // A task's failure goes to its requester, and a failure to answer a result is retried.
  if (!run.task && run.cause === "message" && run.outcome !== "success" && run.outcome !== "killed") {
    notify(session, run.route, `I could not finish that. ${run.error}`);
  }
  if (!run.task && run.unreadSteers > 0 && run.outcome !== "killed") {
    notify(session, run.route, `Too late: the run ended before it read ${run.unreadSteers} of the steers sent to it.`);
  }
  addRunToCompletions(session, run);
  cancelApprovals(session);
  abandonFork(session);
  // A silent result that came in the last step has nobody left to wake.
  if (!isWaiting(session)) dropItems(session, (item) => item.quiet === true);
  retryUnanswered(session, run);
  considerArchive(session);
  replyToPeers(session, run);
}

/** Stops all that the session has started. */
export function raiseEpoch(session: Session, reason: string): void {
  session.update({ epoch: session.state.epoch + 1 });
  dropItems(session, (item) => item.kind === "result");
  stopCompletions(session);
  dropUnanswered(session);
  endWait(session);
  stopChildren(session, reason);
  failPendingReplies(session, reason);
  session.runtime?.release?.(session);
  session.emit(workStopped, undefined);
}

/** Does what the inbox and the children now call for. Call it after a change to either. */
export function advance(session: Session): void {
  const { run } = session;
  if (run) {
    if (run.phase.state === "waiting" && run.phase.on === "children" && !shouldSleep(session)) wakeRun(session);
    return;
  }
  const items = waitingItems(session);
  const isDue = items.some((item) => item.kind === "result") && areResultsDue(session);
  const next = items.find((item) => item.kind === "message" || isDue);
  if (next) beginRun(session, takeItem(session, next));
  else if (session.listeners.size + session.host.sockets().length > 0 && isIdle(session))
    session.broadcast({ type: "idle" });
}

/** Whether the run has something unread that it must see before it ends or sleeps. */
export function hasNews(session: Session): boolean {
  const items = readableItems(session);
  return items.some((item) => item.kind === "steer") || (items.length > 0 && areResultsDue(session));
}

export function shouldSleep(session: Session): boolean {
  return !hasNews(session) && countAnnouncing(session) > 0;
}

/** No run, and nothing on its way that would start one. */
export function isIdle(session: Session): boolean {
  return !session.run && !hasActiveChildren(session) && countIn(session, "consumed") === 0;
}
