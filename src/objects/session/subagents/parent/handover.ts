import { sessionAddress } from "../../../../actor/address.ts";
import { defineCell } from "../../../../actor/db.ts";
import type { Handlers } from "../../../../actor/handlers.ts";
import { textParts } from "../../../../api/entries.ts";
import { limits } from "../../../../limits/index.ts";
import type { TaskUpdate } from "../../../tenant/protocol.ts";
import { childEnded, deliveringResult } from "../../hooks.ts";
import { addItem } from "../../inbox.ts";
import { advance, hasNews } from "../../lifecycle.ts";
import { bounded } from "../../outputs.ts";
import type { Session } from "../../session.ts";
import { refundBudget } from "../budget.ts";
import { considerArchive } from "../child/archive.ts";
import { originCell } from "../child/start.ts";
import { type Announce, announced, type Child, forwarded, handedOver, progressed } from "../protocol.ts";
import { postCallback } from "./callbacks.ts";
import { keepReachable } from "./control.ts";
import { eventText } from "./event.ts";
import { watchLiveness } from "./liveness.ts";
import {
  addChild,
  changeChild,
  countAnnouncing,
  findChild,
  saveAnnounce,
  takeUnpublished,
  taskUpdateOf,
} from "./records.ts";
import { isWaiting } from "./yield.ts";

/** The children whose results went on to this session's requester, which reports them from then on. */
const passedOn = defineCell<string[]>("children.forwarded");

/** Ends a hand-over. The child hears of it with the next directory update, since nothing waits for that. */
export function settle(
  session: Session,
  runId: string,
  status: "answered" | "undelivered" | "dropped",
  deliveryError?: string,
): void {
  changeChild(session, runId, { type: "settled", status, error: deliveryError });
  considerArchive(session);
}

/** A one-shot sub-agent whose run is over has nobody to answer. */
export function passesResultsUp(session: Session): boolean {
  const origin = session.db.get(originCell);
  return origin !== undefined && !session.run && (origin.mode === "run" || session.state.archivedAtMs !== undefined);
}

function forward(session: Session, child: Child, announce: Announce): boolean {
  const origin = session.db.get(originCell);
  if (!origin || !passesResultsUp(session)) return false;
  const { epoch, spawn } = origin;
  session.send(sessionAddress(spawn.requesterSessionKey), forwarded, {
    child: { ...child, epoch },
    announce: { ...announce, epoch },
  });
  session.db.set(passedOn, [...(session.db.get(passedOn) ?? []), announce.runId]);
  settle(session, announce.runId, "answered");
  return true;
}

/** A sub-agent may not end before its children have. If it sleeps only for that reason, it is told to finish. */
function dropUnexpected(session: Session, runId: string): void {
  settle(session, runId, "dropped");
  const phase = session.run?.phase;
  if (phase?.state !== "waiting" || phase.on !== "children" || countAnnouncing(session) > 0 || hasNews(session)) return;
  const parts = textParts("[Runtime] All of your sub-agents have ended. Give your whole result now.");
  addItem(session, { kind: "result", message: { role: "user", parts, source: { kind: "runtime" } } });
}

/** Gives a stored result to whoever is to have it. */
export function handOver(session: Session, announce: Announce): void {
  const child = changeChild(session, announce.runId, { type: "handingOver", route: announce.route }) as Child;
  const { runId, rootRunId, sessionKey } = child.spawn;
  if (child.extras.callbackUrl) return postCallback(session, runId);
  if (child.completion === "none") return dropUnexpected(session, runId);
  if (session.first(deliveringResult, { child, announce })) return;
  if (child.detached) return settle(session, runId, "answered");
  if (forward(session, child, announce)) return;
  const quiet = announce.silent || announce.progress.outcome === "killed";
  if (quiet && !session.run && !isWaiting(session)) return settle(session, runId, "dropped");
  const parts = textParts(eventText(child, announce, bounded(session, announce.result)));
  const message = { role: "user" as const, parts, source: { kind: "announce" as const, runId, sessionKey } };
  addItem(session, { kind: "result", message, runId, rootRunId, route: child.route, quiet });
}

function listed(value: unknown): unknown {
  return value !== undefined && JSON.stringify(value).length <= limits.listedValueChars ? value : undefined;
}

/** Records a child's outcome, which happens once. */
export function acceptResult(session: Session, announce: Announce): void {
  const isWanted = findChild(session, announce.runId)?.status === "active" && announce.epoch === session.state.epoch;
  const listedValue = listed(announce.extras.value);
  const child = changeChild(session, announce.runId, { type: "ended", progress: announce.progress, listedValue });
  if (!child) return;
  saveAnnounce(session, announce);
  refundBudget(session, child, announce);
  if (child.mode === "session") keepReachable(session, child.spawn.sessionKey);
  session.emit(childEnded, { child, announce });
  if (isWanted || child.detached) handOver(session, announce);
  else settle(session, announce.runId, "dropped");
  watchLiveness(session);
  advance(session);
}

/** The changed records, for the directory. A child whose hand-over is done is told so, and may then be archived. */
export function reportChildren(session: Session): TaskUpdate[] {
  const gone = session.db.get(passedOn) ?? [];
  session.db.set(passedOn, undefined);
  const changed = takeUnpublished(session).filter(({ spawn }) => !gone.includes(spawn.runId));
  for (const { status, spawn, collected } of changed) {
    if (!collected && (status === "answered" || status === "dropped"))
      session.send(sessionAddress(spawn.sessionKey), handedOver, { runId: spawn.runId });
  }
  return changed.map(taskUpdateOf);
}

export const handover: Handlers<Session> = [
  announced.handle(acceptResult),

  forwarded.handle((session: Session, { child, announce }) => {
    const via = session.state.lastRoute;
    addChild(session, { ...child, route: child.route ?? via, status: "stored", extras: {} });
    saveAnnounce(session, announce);
    if (announce.epoch === session.state.epoch) handOver(session, announce);
    else settle(session, announce.runId, "dropped");
    advance(session);
  }),

  progressed.handle((session: Session, { runId, progress }) => {
    if (changeChild(session, runId, { type: "heard", progress })) watchLiveness(session);
  }),
];
