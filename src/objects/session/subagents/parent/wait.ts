// The action `wait` of the tool `subagents`. It only watches: results still come as events.
import { defineCell } from "../../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { limits } from "../../../../limits/index.ts";
import type { Session } from "../../session.ts";
import { jsonResult, type Suspension, type ToolResult } from "../../tools/tool.ts";
import { finishToolCall } from "../../turn/suspended.ts";
import type { Child } from "../protocol.ts";
import { findAnnounce, findChild, taskOf } from "./records.ts";
import { hasEnded } from "./transition.ts";

interface Wait {
  callId: string;
  runIds: string[];
}

const waitsCell = defineCell<Wait[]>("subagents.waits");
const waitTimer = defineTimer("subagents.wait");

/** A child as `list` and `wait` show it. */
export function rowOf(child: Child) {
  const { runId, sessionKey, label, taskName, task, model, state, outcome, waitingOn, usage, delivery } = taskOf(child);
  const tokens = usage.input + usage.output;
  return {
    runId,
    taskId: runId,
    sessionKey,
    label,
    taskName,
    task,
    model,
    state,
    outcome,
    waitingOn,
    deliveryStatus: delivery,
    tokens,
  };
}

function needsPerson(child: Child): boolean {
  return !hasEnded(child) && child.progress.waitingOn === "approval";
}

function reasonToEnd(children: (Child | undefined)[]): "unavailable" | "attention" | "completed" | undefined {
  const known = children.filter((child) => child !== undefined);
  if (known.length < children.length) return "unavailable";
  if (known.some(needsPerson)) return "attention";
  return known.some(hasEnded) ? "completed" : undefined;
}

function report(session: Session, runIds: string[]): ToolResult {
  const children = runIds.map((runId) => findChild(session, runId));
  // No event will bring the result of a child that was spawned to send none.
  const resultOf = ({ completion, spawn }: Child) =>
    completion === "none" ? findAnnounce(session, spawn.runId)?.result : undefined;
  const unavailable = runIds.filter((_, index) => !children[index]);
  return jsonResult({
    status: "ok",
    reason: reasonToEnd(children) ?? "timeout",
    tasks: children.flatMap((child) => (child ? { ...rowOf(child), result: resultOf(child) } : [])),
    ...(unavailable.length > 0 && { unavailable }),
  });
}

export function waitForTasks(
  session: Session,
  runIds: string[],
  seconds: number,
  callId: string,
): ToolResult | Suspension {
  if (seconds === 0 || reasonToEnd(runIds.map((runId) => findChild(session, runId)))) return report(session, runIds);
  const others = (session.db.get(waitsCell) ?? []).filter((wait) => wait.callId !== callId);
  session.db.set(waitsCell, [...others, { callId, runIds }]);
  session.timers.setBy(waitTimer, session.host.now() + Math.min(seconds * 1000, limits.taskWaitMs), callId);
  return { waitingOn: "agents" };
}

/** Call it when a child's record has changed. The wait ends from its timer, once the result is in the inbox. */
export function reviewTaskWaits(session: Session, child: Child): void {
  if (!hasEnded(child) && !needsPerson(child)) return;
  for (const { callId, runIds } of session.db.get(waitsCell) ?? [])
    if (runIds.includes(child.spawn.runId)) session.timers.setBy(waitTimer, session.host.now(), callId);
}

export const taskWaits: Handlers<Session> = [
  waitTimer.handle((session: Session, callId) => {
    const waits = session.db.get(waitsCell) ?? [];
    const others = waits.filter((wait) => wait.callId !== callId);
    session.db.set(waitsCell, others.length > 0 ? others : undefined);
    const wait = waits.find((it) => it.callId === callId);
    if (wait) finishToolCall(session, callId, report(session, wait.runIds));
  }),
];
