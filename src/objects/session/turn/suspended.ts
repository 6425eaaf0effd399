import { pauseRun, wakeRun } from "../lifecycle.ts";
import { type OpenCall, openCalls, setCallState, stateOf, storeResult } from "../open-calls.ts";
import type { Session } from "../session.ts";
import type { ToolResult } from "../tools/tool.ts";
import { withWarnings } from "../tools/warnings.ts";

const callers = new WeakMap<Session, Map<string, (result: ToolResult) => void>>();

/** The calls from outside a turn that wait for their result, by id. Their callers are connected, so memory will do. */
export function outsideCallers(session: Session): Map<string, (result: ToolResult) => void> {
  if (!callers.has(session)) callers.set(session, new Map());
  return callers.get(session) as Map<string, (result: ToolResult) => void>;
}

function change(session: Session, id: string, work: (call: OpenCall) => void): boolean {
  return session.db.transact(() => {
    const call = openCalls(session).find((open) => open.id === id);
    if (!call || stateOf(session, call) === "done") return false;
    work(call);
    const phase = session.run?.phase;
    if (phase?.state === "waiting" && phase.on !== "suspension") wakeRun(session);
    return true;
  });
}

/** Gives a suspended call its result. False if nothing waits for it any more. */
export function finishToolCall(session: Session, id: string, result: ToolResult): boolean {
  const caller = outsideCallers(session).get(id);
  if (caller) session.db.afterCommit(() => caller(result));
  const store = (call: OpenCall): void => {
    const state = stateOf(session, call);
    storeResult(session, call, withWarnings(result, typeof state === "object" ? state.warnings : undefined));
  };
  return caller !== undefined || change(session, id, store);
}

/** Lets a call that waited for its approval be tried again. False if its run has ended. */
export function retryToolCall(session: Session, id: string): boolean {
  return change(session, id, (call) => {
    if (typeof stateOf(session, call) === "object") setCallState(session, call, "pending");
  });
}

/** Says that a suspended call now waits for something else. The run sleeps on. */
export function renameWait(session: Session, id: string, waitingOn: string): void {
  const call = openCalls(session).find((open) => open.id === id);
  const state = call && stateOf(session, call);
  if (!call || typeof state !== "object" || state.waitingOn === waitingOn) return;
  setCallState(session, call, { waitingOn });
  const phase = session.run?.phase;
  if (phase?.state === "waiting" && phase.on === state.waitingOn) pauseRun(session, waitingOn);
}
