import { z } from "zod";
import { defineCell } from "../../../actor/db.ts";
import { defineTimer } from "../../../actor/handlers.ts";
import type { Session } from "../../../objects/session/session.ts";
import { findAnnounce, findChild } from "../../../objects/session/subagents/parent/records.ts";
import { defineTool, jsonResult, type Tool } from "../../../objects/session/tools/tool.ts";
import { finishToolCall } from "../../../objects/session/turn/suspended.ts";
import { STATUSES } from "../agents.ts";
import { swarmSettings } from "../config.ts";
import { workflowLimits } from "../limits.ts";
import { isQueued, mayWait, stoppedCell } from "./collectors.ts";

interface Waiter {
  callId: string;
  ids: string[];
  inTurn: boolean;
}

const waitersCell = defineCell<Waiter[]>("swarm.waiters");
export const giveUpTimer = defineTimer("swarm.wait");
const DEFAULT_SECONDS = 30;

function statusOf(session: Session, runId: string): object | "pending" | "not_found" {
  const stopped = session.db.get(stoppedCell(runId));
  if (stopped) {
    const error = "It was stopped before it began.";
    return { runId, status: "killed", result: "", error, sessionKey: stopped.sessionKey, label: stopped.label };
  }
  const child = findChild(session, runId);
  if (child?.extras.groupId === undefined) return isQueued(session, runId) ? "pending" : "not_found";
  const announce = findAnnounce(session, runId);
  if (!announce) return "pending";
  const { outcome = "unknown", lastError, usage } = announce.progress;
  return {
    runId,
    status: STATUSES[outcome],
    result: announce.result,
    structured: announce.extras.value,
    error: outcome === "success" ? undefined : lastError,
    schemaError: lastError?.includes("does not fit outputSchema") ? lastError : undefined,
    sessionKey: child.spawn.sessionKey,
    label: child.spawn.label,
    usage: { inputTokens: usage.input, outputTokens: usage.output },
  };
}

function report(session: Session, ids: string[]): { completed: object[]; pending: string[]; errors?: object[] } {
  const statuses = ids.map((runId) => statusOf(session, runId));
  const errors = ids.flatMap((runId, index) => (statuses[index] === "not_found" ? { runId, error: "not_found" } : []));
  return {
    completed: statuses.filter((status) => typeof status === "object"),
    pending: ids.filter((_, index) => statuses[index] === "pending"),
    ...(errors.length > 0 && { errors }),
  };
}

/** Answers the waits that `matches` picks. One whose run has ended is just forgotten. */
export function endWaits(session: Session, matches: (waiter: Waiter) => boolean): void {
  const waiters = session.db.get(waitersCell) ?? [];
  const [ended, left] = [waiters.filter(matches), waiters.filter((waiter) => !matches(waiter))];
  if (ended.length > 0) session.db.set(waitersCell, left.length > 0 ? left : undefined);
  for (const { callId, ids } of ended) {
    session.timers.clear(giveUpTimer, callId);
    finishToolCall(session, callId, jsonResult(report(session, ids)));
  }
}

export const agentsWaitTool: Tool = defineTool({
  name: "agents_wait",
  description:
    "Wait for children that sessions_spawn started with collect: true. It returns once any of them has ended, or at the timeout. Call it again with the ids that are still pending.",
  brief: { description: "Wait for children spawned with collect: true." },
  rare: true,
  parameters: z.object({
    ids: z.array(z.string().max(128)).min(1).max(workflowLimits.awaitedIds).describe("Their runIds"),
    timeoutSeconds: z.number().min(0).optional().describe(`Default ${DEFAULT_SECONDS}`),
  }),
  available: mayWait,
  apply({ ids: given, timeoutSeconds = DEFAULT_SECONDS }, { session, id: callId, inTurn }) {
    const ids = [...new Set(given)];
    const now = report(session, ids);
    if (now.completed.length > 0 || now.pending.length === 0 || timeoutSeconds === 0) return jsonResult(now);
    const seconds = Math.min(
      timeoutSeconds,
      swarmSettings(session.config, session.state.agentId).waitTimeoutSecondsMax,
    );
    session.db.set(waitersCell, [...(session.db.get(waitersCell) ?? []), { callId, ids, inTurn }]);
    session.timers.set(giveUpTimer, session.host.now() + seconds * 1000, callId);
    return { waitingOn: "agents" };
  },
});
