import { type Address, keyOf } from "../../../../actor/address.ts";
import { defineCell } from "../../../../actor/db.ts";
import { defineMessage, defineTimer, type Handlers } from "../../../../actor/handlers.ts";
import { rememberPeer } from "../../../../actor/receive.ts";
import { textOf, textParts, type UserMessage } from "../../../../api/entries.ts";
import { Refusal } from "../../../../refusal.ts";
import { isSilent, visibleText } from "../../../../text/tokens.ts";
import { acceptMessage } from "../../control.ts";
import type { Session } from "../../session.ts";
import type { EndedRun, Run } from "../../state.ts";
import { defuse } from "../../subagents/parent/event.ts";
import { childrenIn } from "../../subagents/parent/records.ts";
import { readEntry } from "../../transcript.ts";
import { finishToolCall } from "../../turn/suspended.ts";
import { jsonResult } from "../tool.ts";

/** One message of an exchange between sessions. */
export interface PeerMessage {
  runId: string;
  text: string;
  /** How many messages led to this one, through any sessions. */
  hop: number;
  /** The sessions that wait for this one's reply, directly or through others. */
  waiters: string[];
  /** The sender's epoch and its waiting tool call, which the reply echoes. */
  epoch: number;
  callId?: string;
}

type Reply = Pick<PeerMessage, "runId" | "hop" | "epoch" | "callId"> & {
  text: string;
  error?: string;
  fromEpoch: number;
};
/** `textSeq` is set once its run has ended and left children at work: the answer so far, or 0. */
type PendingReply = Omit<PeerMessage, "text"> & { to: Address; textSeq?: number };

const sent = defineMessage<PeerMessage>("exchange.sent");
export const replied = defineMessage<Reply>("exchange.replied");
/** The messages that this session has yet to reply to. */
const pendingReplies = defineCell<PendingReply[]>("exchange.debts");
const waitTimer = defineTimer("exchange.wait");
const reviewTimer = defineTimer("exchange.review");

/** The message that led to the session's current run, if one did. */
export function currentPeerMessage(session: Session): PendingReply | undefined {
  return session.db.get(pendingReplies)?.find(({ runId }) => runId === session.run?.rootRunId);
}

/** With a `callId`, the reply or the end of `waitMs` finishes that tool call. */
export function sendToPeer(
  session: Session,
  to: Address,
  message: Omit<PeerMessage, "runId" | "epoch">,
  waitMs: number,
): string {
  const runId = session.host.uuid();
  // If this session is erased, the receiver must be told to erase its copy.
  rememberPeer(session, session.resolve(to));
  session.send(to, sent, { ...message, runId, epoch: session.state.epoch });
  if (message.callId)
    session.timers.set(waitTimer, session.host.now() + waitMs, JSON.stringify([message.callId, runId]));
  return runId;
}

function sendReply(
  session: Session,
  { to, runId, hop, epoch, callId }: PendingReply,
  text: string,
  error?: string,
): void {
  const rest = session.db.get(pendingReplies)?.filter((pending) => pending.runId !== runId);
  session.db.set(pendingReplies, rest?.length ? rest : undefined);
  session.send(to, replied, { runId, hop, epoch, callId, text, error, fromEpoch: session.state.epoch });
}

export const PEER_FOOTER = "[Your reply goes back to that session. Say exactly REPLY_SKIP if there is nothing to add.]";

export function peerMessage(sessionKey: string, text: string, footer: string): UserMessage {
  const header = `[Inter-session message sourceSession=${sessionKey} isUser=false]`;
  return {
    role: "user",
    parts: textParts(`${header}\n${defuse(text)}\n${footer}`),
    source: { kind: "session", sessionKey },
  };
}

function receive(session: Session, { text, ...message }: PeerMessage, from: Address): void {
  const pending = { ...message, to: from };
  try {
    acceptMessage(session, {
      runId: message.runId,
      message: peerMessage(keyOf(from), text, PEER_FOOTER),
    });
    session.db.set(pendingReplies, [...(session.db.get(pendingReplies) ?? []), pending]);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    sendReply(session, pending, "", error.message);
  }
}

/** If no tool call waits for the reply, it becomes the next message of the exchange, up to `maxPingPongTurns`. */
function takeReply(
  session: Session,
  { runId, hop, epoch, callId, text, error, fromEpoch }: Reply,
  from: Address,
): void {
  const waitKey = JSON.stringify([callId, runId]);
  if (callId && session.timers.dueAtMs(waitTimer, waitKey) !== undefined) {
    session.timers.clear(waitTimer, waitKey);
    const details = {
      runId,
      sessionKey: keyOf(from),
      ...(error ? { status: "error", error } : { status: "ok", reply: text }),
    };
    if (finishToolCall(session, callId, jsonResult(details, error !== undefined))) return;
  }
  if (!text || epoch !== session.state.epoch || hop >= session.config.session.agentToAgent.maxPingPongTurns) return;
  receive(session, { runId: session.host.uuid(), text, hop: hop + 1, waiters: [], epoch: fromEpoch }, from);
}

function textAt(session: Session, seq: number | undefined): string {
  return textOf(readEntry(session, seq) ?? { parts: [] });
}

function isFor({ runId }: PendingReply, run: Run | undefined): boolean {
  return run?.rootRunId === runId || run?.joinedRoots?.includes(runId) === true;
}

/** The reply includes what was delegated, so it waits for every result that is still to be read. */
function replyWhenWhole(session: Session, pending: PendingReply): void {
  const children = [...childrenIn(session, "active"), ...childrenIn(session, "stored")];
  if (children.some(({ spawn, completion }) => spawn.rootRunId === pending.runId && completion !== "none"))
    session.db.set(
      pendingReplies,
      session.db.get(pendingReplies)?.map((it) => (it.runId === pending.runId ? pending : it)),
    );
  else sendReply(session, pending, visibleText(textAt(session, pending.textSeq)));
}

export function replyToPeers(session: Session, run: EndedRun): void {
  for (const pending of session.db.get(pendingReplies)?.filter((it) => isFor(it, run)) ?? []) {
    const said = textAt(session, run.lastTextSeq);
    // After a result, NO_REPLY says that the earlier answer stands.
    const textSeq = said && !isSilent(said) ? run.lastTextSeq : (pending.textSeq ?? 0);
    if (run.outcome === "success") replyWhenWhole(session, { ...pending, textSeq });
    else sendReply(session, pending, "", run.error ?? run.outcome);
  }
}

function deferredReplies(session: Session): PendingReply[] {
  return (
    session.db
      .get(pendingReplies)
      ?.filter((pending) => pending.textSeq !== undefined && !isFor(pending, session.run)) ?? []
  );
}

/**
 * Call it when a result is settled. A silent, stopped or forwarded result starts no run, so the end of a run would
 * never send the reply.
 */
export function reviewPendingReplies(session: Session): void {
  if (deferredReplies(session).length > 0) session.timers.set(reviewTimer, session.host.now());
}

export function failPendingReplies(session: Session, reason: string): void {
  for (const pending of session.db.get(pendingReplies) ?? []) sendReply(session, pending, "", reason);
}

export const exchange: Handlers<Session> = [
  sent.handle(receive),
  replied.handle(takeReply),
  reviewTimer.handle((session: Session) => {
    for (const pending of deferredReplies(session)) replyWhenWhole(session, pending);
  }),

  waitTimer.handle((session: Session, key) => {
    const [callId, runId] = JSON.parse(key) as [string, string];
    finishToolCall(
      session,
      callId,
      jsonResult({ runId, status: "timeout", note: "It goes on, and its reply will come as a message." }),
    );
  }),
];
