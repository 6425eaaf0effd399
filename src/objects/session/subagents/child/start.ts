import { sessionAddress } from "../../../../actor/address.ts";
import { defineCell } from "../../../../actor/db.ts";
import type { Handlers } from "../../../../actor/handlers.ts";
import { before } from "../../../../actor/handlers.ts";
import { textParts } from "../../../../api/entries.ts";
import { messageOf, Refusal } from "../../../../refusal.ts";
import type { TaskUpdate } from "../../../tenant/protocol.ts";
import { deferFiles } from "../../attachments.ts";
import { steerRun, stopSession } from "../../control.ts";
import { addItem, type InboxItem } from "../../inbox.ts";
import { beginRun } from "../../lifecycle.ts";
import { taskProgress } from "../../publish.ts";
import type { Session } from "../../session.ts";
import type { EndedRun, Run } from "../../state.ts";
import { progressed, readProgress, type StartRequest, start, steer, steered, stop } from "../protocol.ts";
import { forkCell } from "./fork.ts";
import { acceptOfferedSlot, askForSlot, needsSlot } from "./lease.ts";

/** What a spawned session keeps of the request that started it. */
export const originCell =
  defineCell<Pick<StartRequest, "spawn" | "epoch" | "mode" | "cleanup" | "isDoneOnArrival">>("origin");

/** A session that acts for another adds no depth, so this can be less than the number of its ancestors. */
export function depthOf(session: Session): number {
  return session.db.get(originCell)?.spawn.depth ?? session.state.ancestors.length;
}

function begin(session: Session, request: StartRequest): void {
  const { spawn, role, ancestors, models, thinking, narrowed, originRoute, epoch, mode, cleanup, fork } = request;
  const { sessionId, agentId, label, task: title } = spawn;
  session.update({ sessionId, agentId, label, title, role, ancestors, models, thinking, narrowed, originRoute });
  if (request.skills) session.update({ skills: request.skills });
  if (request.actsFor) session.update({ actsFor: request.actsFor });
  session.db.set(originCell, { spawn, epoch, mode, cleanup, isDoneOnArrival: request.isDoneOnArrival });
  const item: InboxItem = {
    kind: "message",
    message: { role: "user", parts: textParts(request.task), source: { kind: "task" } },
    runId: spawn.runId,
    rootRunId: spawn.rootRunId,
    extras: request.extras,
  };
  deferFiles(session, request.attachments);
  acceptOfferedSlot(session);
  beginRun(session, item, { spawn, timeoutMs: request.timeoutMs }, fork !== undefined);
  if (!fork) return;
  // The task follows the copy, so it waits in the inbox, ahead of any steer.
  session.db.set(forkCell, fork);
  addItem(session, { ...item, kind: "steer" });
}

function applySteer(session: Session, runId: string, text: string): string | undefined {
  try {
    return session.run?.id === runId && steerRun(session, text)
      ? undefined
      : "The run had ended before the steer reached it.";
  } catch (error) {
    if (error instanceof Refusal) return messageOf(error);
    throw error;
  }
}

function latestRun(session: Session): Run | EndedRun | undefined {
  return [session.run, session.lastRun].find((run) => run?.task);
}

/** Tells the requester how the task is going, and gives the same for the directory. Its end is the requester's to report. */
export function reportProgress(session: Session): TaskUpdate[] {
  const { run } = session;
  if (!run?.task) return [];
  const { spawn } = run.task;
  const progress = taskProgress(run);
  session.send(sessionAddress(spawn.requesterSessionKey), progressed, { runId: run.id, progress });
  return [{ spawn, progress, revision: run.revision }];
}

export const childHandlers: Handlers<Session> = [
  before(start).handle(async (session: Session, request) => {
    if (needsSlot(request)) await askForSlot(session, request.spawn.runId);
  }),
  start.handle(begin),

  stop.handle((session: Session, { reason }) => {
    if (session.exists) stopSession(session, reason);
  }),

  steer.handle((session: Session, { runId, text, callId }, from) =>
    session.send(from, steered, { runId, callId, refusal: applySteer(session, runId, text) }),
  ),

  readProgress.handle((session: Session, { runId }) => {
    const run = latestRun(session);
    return run?.id === runId ? taskProgress(run) : undefined;
  }),
];
