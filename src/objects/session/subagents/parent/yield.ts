import { z } from "zod";
import { defineCell } from "../../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { textParts } from "../../../../api/entries.ts";
import type { Route } from "../../../../api/route.ts";
import { addItem, waitingItems } from "../../inbox.ts";
import { advance } from "../../lifecycle.ts";
import type { Session } from "../../session.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../../tools/tool.ts";
import { countAwaited, countIn } from "./records.ts";

/** It lasts from a yield until no child is left. After the first wake it is for `any` result. */
interface Wait {
  until: "any" | "all" | number;
  route?: Route;
  rootRunId: string;
}

const waitCell = defineCell<Wait>("wait");
const waitTimer = defineTimer("yield.timeout");

export function isWaiting(session: Session): boolean {
  return session.db.get(waitCell) !== undefined;
}

/** Call it when children have stopped counting without a result. */
export function reviewWait(session: Session): void {
  if (countAwaited(session) + countIn(session, "stored") === 0) endWait(session);
}

export function endWait(session: Session): void {
  session.db.set(waitCell, undefined);
  session.timers.clear(waitTimer);
}

/** Call it when a result has entered the transcript. */
export function wakeFromWait(session: Session): void {
  const wait = session.db.get(waitCell);
  if (!wait) return;
  if (wait.until !== "any") session.db.set(waitCell, { ...wait, until: "any" });
  session.timers.clear(waitTimer);
  reviewWait(session);
}

/** Whether the results in the inbox are what the session is to be woken for. */
export function areResultsDue(session: Session): boolean {
  const results = waitingItems(session).filter((item) => item.kind === "result");
  const { until = "any" } = session.db.get(waitCell) ?? {};
  // An inbox item that belongs to no child is a wake-up from the runtime itself.
  if (until === "any" || results.length > countIn(session, "stored") || countAwaited(session) === 0)
    return results.length > 0;
  return until !== "all" && results.length >= until;
}

export const yieldTool: Tool = defineTool({
  name: "sessions_yield",
  description: "End your turn, and be woken with your sub-agents' results.",
  parameters: z.object({
    until: z
      .union([z.enum(["any", "all"]), z.coerce.number().int().min(1)])
      .optional()
      .describe("How many results to wait for; default any"),
    timeoutSeconds: z.number().min(0).optional(),
  }),
  mainParameters: ["until"],
  apply({ until = "any", timeoutSeconds }, { session, inTurn }) {
    const { run } = session;
    if (!inTurn || !run) return errorResult("sessions_yield ends a turn, and this call is not part of one.");
    const waitingFor = countAwaited(session) + countIn(session, "stored");
    if (waitingFor === 0)
      return errorResult(
        "There is nothing to wait for: no sub-agent is active whose result would come to you. Go on, or give your answer.",
      );
    session.db.set(waitCell, { until, route: run.route, rootRunId: run.rootRunId });
    if (timeoutSeconds) session.timers.set(waitTimer, session.host.now() + timeoutSeconds * 1000);
    else session.timers.clear(waitTimer);
    session.updateRun({ yielding: true });
    return jsonResult({ status: "yielded", waitingFor });
  },
});

export const yielding: Handlers<Session> = [
  waitTimer.handle((session: Session) => {
    const wait = session.db.get(waitCell);
    if (!wait) return;
    const text = `[Runtime] Your wait has timed out. Sub-agents still active: ${countIn(session, "active")}.`;
    const message = { role: "user" as const, parts: textParts(text), source: { kind: "runtime" as const } };
    addItem(session, { kind: "result", message, route: wait.route, rootRunId: wait.rootRunId });
    advance(session);
  }),
];
