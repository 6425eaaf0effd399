import { defineCall, defineTimer, type Handlers } from "../../actor/handlers.ts";
import { readReceipt, writeReceipt } from "../../actor/receipts.ts";
import { runEnded } from "../../objects/session/hooks.ts";
import { openCalls, stateOf } from "../../objects/session/open-calls.ts";
import { publishNow } from "../../objects/session/publish.ts";
import type { Session } from "../../objects/session/session.ts";
import { publicCallId } from "../../objects/session/tools/identity.ts";
import {
  errorResult,
  type Suspension,
  type ToolCall,
  type ToolResult,
  textResult,
} from "../../objects/session/tools/tool.ts";
import { meantCall } from "../../objects/session/tools/tool-help.ts";
import { finishToolCall, outsideCallers } from "../../objects/session/turn/suspended.ts";
import { Refusal } from "../../refusal.ts";
import type { ToolCallReceipt, ToolCallResult } from "./wire.ts";

// After a 202 the call is suspended, and its deadline is all that is stored for it.

/** `json` is the text that the model gets for a `result` that is no string. */
type Posted = ToolCallResult & { json: string };

export const postResult = defineCall<{ callId: string } & Posted, ToolCallReceipt>("httpTool.result");

/** Its key is the call's id in the session. */
const deadline = defineTimer("httpTool.deadline");
const WAIT = { waitingOn: "app" };
const TOO_LATE = "The app took the call, and posted no result by its deadline. It may or may not have taken effect.";

/** The session id under which each session is known to be in the directory. */
const listed = new WeakMap<Session, string>();

/** A result finds its session through the directory, and may be posted even before the 202 has arrived. */
export async function expectResult({ session, id }: ToolCall): Promise<void> {
  // A restart may have left the deadline of an earlier attempt.
  session.timers.clear(deadline, id);
  if (!session.exists) session.update({});
  const { sessionId } = session.state;
  if (listed.get(session) === sessionId) return;
  await publishNow(session);
  listed.set(session, sessionId);
}

export function awaitResult({ session, id }: ToolCall, waitMs: number): Suspension {
  if (unansweredCalls(session).includes(id)) session.timers.set(deadline, session.host.now() + waitMs, id);
  return WAIT;
}

/** The calls that have gone to the app and have no result. One that waits for approval has not gone yet. */
function unansweredCalls(session: Session): string[] {
  const inTurn = openCalls(session).filter((call) => {
    const state = stateOf(session, call);
    if (typeof state === "object") return state.waitingOn === WAIT.waitingOn;
    return state === "started" && Object.hasOwn(session.config.tools.http ?? {}, meantCall(call.part).name);
  });
  return [...inTurn.map(({ id }) => id), ...outsideCallers(session).keys()];
}

function toToolResult({ result, error, json }: Posted): ToolResult {
  if (error) return errorResult(error);
  return typeof result === "string" ? textResult(result || "(no output)") : { ...textResult(json), details: result };
}

function takeResult(session: Session, callId: string, posted: Posted): ToolCallReceipt {
  const receipt = `httpTool/${callId}`;
  if (readReceipt(session, receipt)) return { callId, status: "duplicate" };
  const id = unansweredCalls(session).find((it) => publicCallId(session, it) === callId);
  if (id === undefined) {
    const why = "It has a result already, its deadline has passed, or its run has ended.";
    throw new Refusal(409, "not_waiting", `Nothing waits for the call ${callId}. ${why}`);
  }
  writeReceipt(session, receipt, true);
  session.timers.clear(deadline, id);
  finishToolCall(session, id, toToolResult(posted));
  return { callId, status: "accepted" };
}

export const lateResults: Handlers<Session> = [
  postResult.handle((session: Session, { callId, ...posted }) =>
    session.db.transact(() => takeResult(session, callId, posted)),
  ),

  deadline.handle((session: Session, id) => void finishToolCall(session, id, errorResult(TOO_LATE))),

  runEnded.handle((session: Session) => {
    for (const { name, key } of session.timers.list())
      if (name === deadline.name && !outsideCallers(session).has(key)) session.timers.clear(deadline, key);
  }),
];
