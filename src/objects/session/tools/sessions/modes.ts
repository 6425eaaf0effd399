// The modes of `sessions_send` that start no run, and so get no reply.

import { type Address, keyOf } from "../../../../actor/address.ts";
import { defineMessage, defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { rememberPeer } from "../../../../actor/receive.ts";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import { assertOpen } from "../../control.ts";
import { addItem, addNote, assertInboxRoom } from "../../inbox.ts";
import { advance } from "../../lifecycle.ts";
import type { Session } from "../../session.ts";
import { finishToolCall } from "../../turn/suspended.ts";
import { jsonResult, type Suspension } from "../tool.ts";
import { peerMessage } from "./exchange.ts";

interface Addition {
  mode: "notify" | "steer" | "resume";
  text: string;
  callId: string;
}

const added = defineMessage<Addition>("exchange.added");
const confirmed = defineMessage<{ callId: string; details: { status: string } }>("exchange.confirmed");
const confirmTimer = defineTimer("exchange.confirm");

/** The receiver's word finishes the tool call: it has stored the text, or refuses it. */
export function addToPeer(session: Session, to: Address, addition: Addition): Suspension {
  // If this session is erased, the receiver must be told to erase its copy.
  rememberPeer(session, session.resolve(to));
  session.send(to, added, addition);
  session.timers.set(confirmTimer, session.host.now() + limits.commandWaitMs, addition.callId);
  return { waitingOn: "reply" };
}

const refusal = (message: string): Refusal => new Refusal(409, "wrong_mode", message);

function accept(session: Session, { mode, text }: Addition, senderKey: string): object {
  assertOpen(session);
  assertInboxRoom(session);
  const { run } = session;
  const message = peerMessage(senderKey, text, "[No reply goes back to that session.]");
  if (mode === "notify") {
    if (session.runtime)
      throw refusal(`That session is run by ${session.runtime.name}, which takes no notes. Leave out mode.`);
    addNote(session, message);
    return { targetDisposition: "queued" };
  }
  if (!run) throw refusal("That session has no run under way. Leave out mode to start one.");
  const isOwnTask = run.task?.spawn.requesterSessionKey === senderKey;
  if (mode === "resume" && !(isOwnTask && run.phase.state === "waiting" && run.phase.on === "children"))
    throw refusal("Only a sub-agent of yours that waits for its own sub-agents can be resumed.");
  addItem(session, { kind: "steer", message });
  advance(session);
  const task = mode === "resume" && { taskRunId: run.id, completion: "task" };
  return { runId: run.id, targetDisposition: "steered", ...task };
}

function answer(session: Session, addition: Addition, senderKey: string): { status: string; error?: string } {
  try {
    return { status: "accepted", ...accept(session, addition, senderKey) };
  } catch (error) {
    if (error instanceof Refusal) return { status: "error", error: error.message };
    throw error;
  }
}

export const sendModes: Handlers<Session> = [
  added.handle((session: Session, addition, from) => {
    const details = { ...answer(session, addition, keyOf(from)), mode: addition.mode, sessionKey: session.key };
    session.send(from, confirmed, { callId: addition.callId, details });
  }),

  confirmed.handle((session: Session, { callId, details }) => {
    session.timers.clear(confirmTimer, callId);
    finishToolCall(session, callId, jsonResult(details, details.status === "error"));
  }),

  confirmTimer.handle((session: Session, callId) => {
    const note =
      "That session has not said yet whether it takes the message. It gets it once, so do not send it again.";
    finishToolCall(session, callId, jsonResult({ status: "timeout", note }));
  }),
];
