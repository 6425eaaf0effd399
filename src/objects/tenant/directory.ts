import type { Actor } from "../../actor/actor.ts";
import { isOf, userOf, type Whose } from "../../actor/address.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Task } from "../../api/records.ts";
import {
  countUsage,
  directoryUpdated,
  findSessionWithUser,
  findTask,
  listSessions,
  listTasks,
  type SessionName,
} from "./protocol.ts";
import { reportSoon } from "./report.ts";
import { scheduleRetention } from "./retention.ts";
import { findSessions, recordSession, sessionWithId } from "./session-directory.ts";
import { recordStoredBytes } from "./stored-bytes.ts";
import { resumeIfMissed } from "./suspension.ts";
import { findTasks, recordTask, taskByRunId, troubledTasks } from "./task-directory.ts";
import { streamTasks } from "./tree-stream.ts";
import { recordUsage } from "./usage.ts";
import { recordUser } from "./users.ts";

export const listTroubledTasks = defineCall<{ stuckMs: number; limit: number }, Task[]>("directory.troubled");

function sessionOfTask(actor: Actor, sessionId: string): SessionName | undefined {
  const task = taskByRunId(actor, sessionId);
  return task?.sessionId === sessionId ? { user: task.user, key: task.sessionKey } : undefined;
}

function visibleSession(actor: Actor, sessionId: string, whose: Whose): SessionName | undefined {
  return ifOf(whose, sessionWithId(actor, sessionId) ?? sessionOfTask(actor, sessionId));
}

function ifOf<T extends { user?: string }>(whose: Whose, record: T | undefined): T | undefined {
  return isOf(whose, record?.user) ? record : undefined;
}

export const directoryHandlers: Handlers = [
  directoryUpdated.handle((actor, { session, tasks, usage, storedBytes }, from) => {
    const changed = tasks.flatMap((update) => recordTask(actor, update) ?? []);
    for (const line of usage) recordUsage(actor, line);
    const user = userOf(from);
    if (user) recordUser(actor, user.id, usage);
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
  listSessions.handle((actor, filter, _by, whose) => findSessions(actor, filter, whose)),
  listTasks.handle((actor, filter, _by, whose) => findTasks(actor, filter, whose)),
  findTask.handle((actor, { runId }, _by, whose) => ifOf(whose, taskByRunId(actor, runId))),
  // This also answers `findSessionKey`, which has no `withUser`.
  findSessionWithUser.handle((actor, { sessionId, withUser }, _by, whose) => {
    const found = visibleSession(actor, sessionId, whose);
    return withUser ? found : found?.key;
  }),
  listTroubledTasks.handle((actor, { stuckMs, limit }) => troubledTasks(actor, actor.host.now() - stuckMs, limit)),
];
