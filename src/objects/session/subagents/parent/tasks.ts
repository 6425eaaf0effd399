import { sessionAddress } from "../../../../actor/address.ts";
import { audit } from "../../../../actor/audit.ts";
import { defineCall, type Handlers } from "../../../../actor/handlers.ts";
import { once, readReceipt } from "../../../../actor/receipts.ts";
import type { SpawnArgs, StartedTask, TaskDetail } from "../../../../api/tasks.ts";
import { Refusal } from "../../../../refusal.ts";
import { checkFiles } from "../../attachments.ts";
import { advance } from "../../lifecycle.ts";
import { publishNow } from "../../publish.ts";
import type { Session } from "../../session.ts";
import type { Announce, Child } from "../protocol.ts";
import { askAgain } from "./answering.ts";
import { killChild } from "./control.ts";
import { handOver, passesResultsUp } from "./handover.ts";
import { askProgress } from "./liveness.ts";
import { publishTree } from "./publish-tree.ts";
import { changeChild, conversationEpoch, findAnnounce, findChild, publishChild, taskOf } from "./records.ts";
import { type SpawnOptions, spawn } from "./spawn.ts";
import { hasEnded } from "./transition.ts";

export interface NewDetachedTask extends Pick<SpawnOptions, "extras" | "metadata" | "standIn"> {
  args: SpawnArgs;
  isKeyed: boolean;
}

// The requester holds a task's record, so these calls go to it.

export const readTask = defineCall<{ runId: string }, TaskDetail>("task.read");
export const cancelTask = defineCall<{ runId: string }, TaskDetail>("task.cancel");
export const redeliverTask = defineCall<{ runId: string }, TaskDetail>("task.redeliver");
/** Its session is made for this one task, and has no model. */
export const createTask = defineCall<NewDetachedTask, StartedTask>("task.create");
/** Makes the directory's record agree with the requester's. */
export const republishTask = defineCall<{ runId: string }, void>("task.republish");

export function unknownTask(runId: string): Refusal {
  return new Refusal(404, "unknown_task", `There is no task ${runId}.`);
}

function requireChild(session: Session, runId: string): Child {
  const child = findChild(session, runId);
  if (!child) throw unknownTask(runId);
  return child;
}

export function detailOf(child: Child, announce: Announce | undefined): TaskDetail {
  return {
    ...taskOf(child),
    result: announce?.result,
    value: announce?.extras.value,
    ...(hasEnded(child) && { files: [], ...announce?.extras.produced }),
  };
}

async function read(session: Session, runId: string): Promise<TaskDetail> {
  const known = requireChild(session, runId);
  const progress = hasEnded(known) ? undefined : await askProgress(session, known);
  await publishTree(session, [requireChild(session, runId)].filter(hasEnded));
  const child = requireChild(session, runId);
  // A run has ended when its requester has its result, not before.
  const isNewer = !hasEnded(child) && typeof progress === "object" && progress.state !== "ended";
  return detailOf(isNewer ? { ...child, progress } : child, findAnnounce(session, runId));
}

function redeliver(session: Session, child: Child): void {
  const announce = findAnnounce(session, child.spawn.runId);
  if (child.status !== "undelivered" || !announce) {
    throw new Refusal(
      409,
      "not_undelivered",
      `Only an undelivered result can be sent again, and this one is ${taskOf(child).delivery}.`,
    );
  }
  if (child.epoch < (session.db.get(conversationEpoch) ?? 0)) {
    throw new Refusal(
      409,
      "conversation_reset",
      "The requester's session has been reset since. Read the result from the task.",
    );
  }
  changeChild(session, child.spawn.runId, { type: "annotated", extras: { redeliveredAtMs: session.host.now() } });
  const isInTranscript = !child.detached && !passesResultsUp(session);
  if (isInTranscript) askAgain(session, changeChild(session, child.spawn.runId, { type: "redelivering" }) as Child);
  else handOver(session, announce);
  advance(session);
}

export const tasks: Handlers<Session> = [
  readTask.handle((session: Session, { runId }) => read(session, runId)),

  cancelTask.handle(async (session: Session, { runId }, by) => {
    const child = requireChild(session, runId);
    if (!hasEnded(child)) {
      session.db.transact(() => {
        audit(session, by, "task.stopped", runId);
        killChild(session, child, "An operator cancelled it.", false);
      });
    }
    await session.sender.drained(sessionAddress(child.spawn.sessionKey));
    return read(session, runId);
  }),

  redeliverTask.handle((session: Session, { runId }, by) => {
    session.db.transact(() => {
      redeliver(session, requireChild(session, runId));
      audit(session, by, "task.redelivered", runId);
    });
    return read(session, runId);
  }),

  createTask.handle(async (session: Session, { args, isKeyed, ...options }) => {
    const attachments =
      args.attachments && !readReceipt(session, "task") ? await checkFiles(session, args.attachments) : undefined;
    const { runId, childSessionKey, warning } = once(session, isKeyed ? "task" : undefined, () =>
      spawn(session, { ...args, attachments }, { ...options, detached: true }),
    );
    await Promise.all([publishNow(session), session.sender.drained(sessionAddress(childSessionKey))]);
    return { ...detailOf(requireChild(session, runId), findAnnounce(session, runId)), warning };
  }),

  republishTask.handle((session: Session, { runId }) => {
    publishChild(session, requireChild(session, runId).spawn.runId);
    return publishNow(session);
  }),
];
