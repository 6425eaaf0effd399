import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { Deed } from "../../api/audit.ts";
import type { Usage } from "../../api/entries.ts";
import type { Page, Paging } from "../../api/pages.ts";
import type { SessionRecord, Task, TaskHandover, TaskProgress, TaskSpawn } from "../../api/records.ts";
import type { TaskFilter } from "../../api/tasks.ts";

/** The child and its requester both report a task, in any order. */
export interface TaskUpdate {
  spawn: TaskSpawn;
  progress: TaskProgress;
  /** Between two reports of progress, one that says "ended" wins, and otherwise the one with the higher revision. */
  revision: number;
  /** Only from the requester. Until it comes, the delivery is `pending`. */
  handover?: TaskHandover;
}

/** Model calls that share a day, an agent, a model and a payer. Each call is reported once. */
export interface UsageLine {
  /** `YYYY-MM-DD`, UTC. */
  day: string;
  agentId: string;
  model: string;
  payer: "tenant" | "operator";
  calls: number;
  usage: Usage;
}

export interface DirectoryUpdate {
  session?: SessionRecord;
  tasks: TaskUpdate[];
  usage: UsageLine[];
  /** The size of the sender's store. */
  storedBytes: number;
}

export interface SessionFilter extends Paging {
  kinds?: SessionRecord["kind"][];
  label?: string;
  agentId?: string;
  /** Matches, in any letter case, a part of the key, label or title. */
  search?: string;
  updatedSince?: number;
  includeArchived?: boolean;
  /** Only sessions whose tree has no other listed root. */
  top?: boolean;
  /** Only sessions that pass one of these: `tree` is that session and all below it. */
  within?: { tree?: string; agentIds?: string[] };
}

export const directoryUpdated = defineMessage<DirectoryUpdate>("directory.updated");
/** For a model call that no session made. */
export const countUsage = defineCall<UsageLine, void>("directory.countUsage");

export const recordDeed = defineCall<Deed, void>("tenant.audit");

/** The most recently updated first. */
export const listSessions = defineCall<SessionFilter, Page<SessionRecord>>("directory.sessions");
/** The newest first. */
export const listTasks = defineCall<TaskFilter, Page<Task>>("directory.tasks");
export const findTask = defineCall<{ runId: string }, Task | undefined>("directory.task");
/** The key of the session that has, or had, this id. A task's `sessionId` counts. */
export const findSessionKey = defineCall<{ sessionId: string }, string | undefined>("directory.sessionKey");
/** A session, as the directory names it. */
export interface SessionName {
  key: string;
  user?: string;
}
/**
 * The same call, for a caller that sees everyone's sessions. It keeps the name so that the last release answers it
 * during a deploy. That one has no users, and gives only the key.
 */
export const findSessionWithUser = defineCall<{ sessionId: string; withUser: true }, SessionName | string | undefined>(
  "directory.sessionKey",
);

/** The `Tenant` object tells a session that its suspension is over. */
export const tenantResumed = defineMessage<void>("tenant.resumed");
/** Erases an archived session whose retention has run out. */
export const expireSession = defineCall<void, void>("session.expire");
