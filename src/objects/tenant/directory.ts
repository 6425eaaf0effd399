import type { Actor } from "../../actor/actor.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Task } from "../../api/records.ts";
import { countUsage, directoryUpdated, findSessionKey, findTask, listSessions, listTasks } from "./protocol.ts";
import { reportSoon } from "./report.ts";
import { scheduleRetention } from "./retention.ts";
import { findSessions, keyOfSessionId, recordSession } from "./session-directory.ts";
import { recordStoredBytes } from "./stored-bytes.ts";
import { resumeIfMissed } from "./suspension.ts";
import { findTasks, recordTask, taskByRunId, troubledTasks } from "./task-directory.ts";
import { streamTasks } from "./tree-stream.ts";
import { recordUsage } from "./usage.ts";

export const listTroubledTasks = defineCall<{ stuckMs: number; limit: number }, Task[]>("directory.troubled");

function keyOfTask(actor: Actor, sessionId: string): string | undefined {
  const task = taskByRunId(actor, sessionId);
  return task?.sessionId === sessionId ? task.sessionKey : undefined;
}

export const directoryHandlers: Handlers = [
  directoryUpdated.handle((actor, { session, tasks, usage, storedBytes }, from) => {
    const changed = tasks.flatMap((update) => recordTask(actor, update) ?? []);
    for (const line of usage) recordUsage(actor, line);
    const growth = recordStoredBytes(actor, from, storedBytes, session !== undefined);
    if (session) {
      recordSession(actor, { ...session, storedBytes }, taskByRunId(actor, session.sessionId) !== undefined);
      resumeIfMissed(actor, session);
      if (session.archivedAt) scheduleRetention(actor);
    }
    streamTasks(actor, changed);
    if (changed.length > 0 || usage.length > 0 || growth !== 0) reportSoon(actor);
  }),
  countUsage.handle((actor, line) =>
    actor.db.transact(() => {
      recordUsage(actor, line);
      reportSoon(actor);
    }),
  ),
  listSessions.handle(findSessions),
  listTasks.handle(findTasks),
  findTask.handle((actor, { runId }) => taskByRunId(actor, runId)),
  findSessionKey.handle((actor, { sessionId }) => keyOfSessionId(actor, sessionId) ?? keyOfTask(actor, sessionId)),
  listTroubledTasks.handle((actor, { stuckMs, limit }) => troubledTasks(actor, actor.host.now() - stuckMs, limit)),
];
