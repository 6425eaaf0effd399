import { sessionAddress } from "../../../../actor/address.ts";
import { defineCell } from "../../../../actor/db.ts";
import type { Handlers } from "../../../../actor/handlers.ts";
import { advance } from "../../lifecycle.ts";
import type { Session } from "../../session.ts";
import { jsonResult } from "../../tools/tool.ts";
import { finishToolCall } from "../../turn/suspended.ts";
import { type Child, steer, steered, stop } from "../protocol.ts";
import { changeChild, listedChildren } from "./records.ts";
import { reviewWait } from "./yield.ts";

/** Ended children that may be at work again: those kept for follow-ups, and those that were sent a message. */
const reachable = defineCell<string[]>("children.reachable");
const REACHABLE_CHILDREN = 500;
/** The steers that their children have yet to answer. */
const unanswered = defineCell<{ runId: string; callId: string }[]>("children.steers");

/** Call it when a child whose run has ended is given more to do, so that a stop still reaches it. */
export function keepReachable(session: Session, sessionKey: string): void {
  const others = (session.db.get(reachable) ?? []).filter((key) => key !== sessionKey);
  session.db.set(reachable, [...others, sessionKey].slice(-REACHABLE_CHILDREN));
}

/**
 * Stops a child and all below it. A requester that did so itself needs no news of it; otherwise the child counts
 * until its announce comes, which wakes a requester that waits.
 */
export function killChild(session: Session, child: Child, reason: string, byRequester: boolean): void {
  session.db.transact(() => {
    session.send(sessionAddress(child.spawn.sessionKey), stop, { reason });
    if (!byRequester || child.status !== "active") return;
    changeChild(session, child.spawn.runId, { type: "stopping" });
    reviewWait(session);
    advance(session);
  });
}

/** The child's answer finishes the tool call `callId`: the steer is stored there, or came too late. */
export function steerChild(session: Session, { spawn }: Child, text: string, callId: string): void {
  session.send(sessionAddress(spawn.sessionKey), steer, { runId: spawn.runId, text, callId });
  session.db.set(unanswered, [...(session.db.get(unanswered) ?? []), { runId: spawn.runId, callId }]);
}

function finishSteer(session: Session, runId: string, callId: string, refusal: string | undefined): void {
  const others = session.db.get(unanswered)?.filter((it) => it.callId !== callId);
  session.db.set(unanswered, others?.length ? others : undefined);
  const details = refusal ? { status: "error", runId, error: refusal } : { status: "accepted", runId };
  finishToolCall(session, callId, jsonResult(details, refusal !== undefined));
}

/** For a child that can no longer answer, so that no tool call waits for it. */
export function refuseSteers(session: Session, runId: string, reason: string): void {
  for (const waiting of session.db.get(unanswered) ?? [])
    if (waiting.runId === runId) finishSteer(session, runId, waiting.callId, reason);
}

export function stopChildren(session: Session, reason: string): void {
  const live = listedChildren(session);
  const keys = new Set([...live.map((child) => child.spawn.sessionKey), ...(session.db.get(reachable) ?? [])]);
  for (const key of keys) session.send(sessionAddress(key), stop, { reason });
  for (const child of live) changeChild(session, child.spawn.runId, { type: "stopping" });
}

export const control: Handlers<Session> = [
  steered.handle((session: Session, { runId, callId, refusal }) => finishSteer(session, runId, callId, refusal)),
];
