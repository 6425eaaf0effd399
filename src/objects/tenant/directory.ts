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

export const directoryHandlers: Handlers = [
  directoryUpdated.handle((actor, { session, tasks, usage, storedBytes }, from) => {
    if (session) {
      recordSession(actor, session);
      resumeIfMissed(actor, session);
      if (session.archivedAt) scheduleRetention(actor);
    }
    const changed = tasks.flatMap((update) => recordTask(actor, update) ?? []);
    for (const line of usage) recordUsage(actor, line);
    recordStoredBytes(actor, from, storedBytes);
    streamTasks(actor, changed);
    reportSoon(actor);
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
  findSessionKey.handle((actor, { sessionId }) => keyOfSessionId(actor, sessionId)),
  listTroubledTasks.handle((actor, { stuckMs, limit }) => troubledTasks(actor, actor.host.now() - stuckMs, limit)),
];
