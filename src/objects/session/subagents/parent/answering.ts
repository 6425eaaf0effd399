import { defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { backoffMs } from "../../../../actor/time.ts";
import { textParts } from "../../../../api/entries.ts";
import { sameRoute } from "../../../../api/route.ts";
import { limits } from "../../../../limits/index.ts";
import type { ModelFailure } from "../../../../models/types.ts";
import { notify } from "../../control.ts";
import { addItem } from "../../inbox.ts";
import { advance } from "../../lifecycle.ts";
import type { Session } from "../../session.ts";
import type { EndedRun, Run } from "../../state.ts";
import type { Objection } from "../../turn/finish.ts";
import type { Child } from "../protocol.ts";
import { settle } from "./handover.ts";
import { changeChild, childrenIn, countIn, nameOf } from "./records.ts";

// A result that is in the transcript stays there. What is retried is the requester's turn.

const retryTimer = defineTimer("handover.retry");
const NO_OUTPUT = "The requester's turn gave no output.";
const NUDGE =
  "The sub-agent results above have had no answer yet. Give it now, or say exactly NO_REPLY if none is needed.";

function readBy(session: Session, run: Run): Child[] {
  return childrenIn(session, "consumed").filter((child) => run.task !== undefined || sameRoute(child.route, run.route));
}

/** Counts a failed turn against the results, and gives the pause before the next one, if there is to be one. */
function countFailure(session: Session, children: Child[], error: string): number | undefined {
  if (children.length === 0) return undefined;
  const failures = Math.min(...children.map((child) => child.failures ?? 0)) + 1;
  if (failures >= limits.handoverAttempts) return undefined;
  const pauseMs = backoffMs(session.host, failures, limits.handoverBackoffMs);
  const retryAtMs = session.host.now() + pauseMs;
  for (const { spawn } of children)
    changeChild(session, spawn.runId, { type: "deliveryFailed", error, retryAtMs, failures });
  return pauseMs;
}

function giveUp(session: Session, children: Child[], error: string): void {
  for (const { spawn } of children) settle(session, spawn.runId, "undelivered", error);
  session.log("warn", "handover.undelivered", { results: children.length });
}

/** Has the requester take another turn on results that it has read already. */
export function askAgain(session: Session, { spawn, route }: Child): void {
  const message = {
    role: "user" as const,
    parts: textParts(`[Runtime] ${NUDGE}`),
    source: { kind: "runtime" as const },
  };
  addItem(session, { kind: "result", message, rootRunId: spawn.rootRunId, route });
  advance(session);
}

function retryDue(session: Session): void {
  const due: Child[] = [];
  for (const child of childrenIn(session, "consumed")) {
    if (child.retryAtMs === undefined) continue;
    if (child.retryAtMs > session.host.now()) session.timers.setBy(retryTimer, child.retryAtMs);
    else due.push(changeChild(session, child.spawn.runId, { type: "retrying" }) as Child);
  }
  // If a turn for the same chat is under way, it will answer these results. If it fails, that counts as their failure.
  const asked = session.run ? [session.run.route] : [];
  for (const child of due) {
    if (asked.some((route) => sameRoute(route, child.route))) continue;
    asked.push(child.route);
    askAgain(session, child);
  }
}

/** The turn has ended with words or a yield, which answers the results that it read. */
export function markAnswered(session: Session, run: Run): void {
  for (const { spawn } of readBy(session, run)) settle(session, spawn.runId, "answered");
  if (countIn(session, "consumed") === 0) session.timers.clear(retryTimer);
}

/** A nested requester has one run for its whole task, so it is asked again within that. */
export function askForAnswer(session: Session): Objection | undefined {
  const pauseMs = countFailure(session, readBy(session, session.run as Run), NO_OUTPUT);
  return pauseMs === undefined ? undefined : { retry: NUDGE };
}

/** Every model has failed. A nested requester with results to answer tries them again after this pause. */
export function pauseForUnanswered(session: Session, { kind, message }: ModelFailure): number | undefined {
  const { run } = session;
  return run?.task && kind === "retryable" ? countFailure(session, readBy(session, run), message) : undefined;
}

/** The run has ended. Results that it read and did not answer get another turn, or are given up. */
export function retryUnanswered(session: Session, run: EndedRun): void {
  const unanswered = readBy(session, run);
  if (unanswered.length === 0) return;
  const error = run.error ?? NO_OUTPUT;
  if (run.task) return giveUp(session, unanswered, error);
  const pauseMs = countFailure(session, unanswered, error);
  if (pauseMs !== undefined) return session.timers.setBy(retryTimer, session.host.now() + pauseMs);
  giveUp(session, unanswered, error);
  const names = unanswered.map((child) => `${JSON.stringify(nameOf(child))} (${child.spawn.runId})`).join(", ");
  const text = `Background work has finished, but I could not report on it: ${names}. It is kept, and can be redelivered.`;
  notify(session, run.route, text);
}

export function dropUnanswered(session: Session): void {
  for (const { spawn } of childrenIn(session, "consumed")) settle(session, spawn.runId, "dropped");
  session.timers.clear(retryTimer);
}

export const answering: Handlers<Session> = [retryTimer.handle(retryDue)];
