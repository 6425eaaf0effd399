import type { Actor } from "../../actor/actor.ts";
import type { Whose } from "../../actor/address.ts";
import { defineTables } from "../../actor/db.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page } from "../../api/pages.ts";
import type { Task, TaskHandover, TaskProgress } from "../../api/records.ts";
import type { TaskFilter } from "../../api/tasks.ts";
import { taskEnded } from "./hooks.ts";
import type { TaskUpdate } from "./protocol.ts";
import { listedKey, listedSession, recordSessionId } from "./session-directory.ts";
import { WriteBehind } from "./write-behind.ts";

const tables = defineTables("tasks", [
  `CREATE TABLE tasks (id INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE, created_at_ms INTEGER NOT NULL,
    root_run_id TEXT NOT NULL, root_key TEXT NOT NULL, requester TEXT NOT NULL, session_key TEXT NOT NULL,
    state TEXT NOT NULL, outcome TEXT, delivery TEXT NOT NULL, record TEXT NOT NULL)`,
  "CREATE INDEX tasks_by_time ON tasks (created_at_ms)",
  "CREATE INDEX tasks_by_root ON tasks (root_run_id, created_at_ms)",
  "CREATE INDEX tasks_by_root_key ON tasks (root_key, created_at_ms)",
  "CREATE INDEX tasks_by_requester ON tasks (requester, created_at_ms)",
  "CREATE INDEX tasks_by_session ON tasks (session_key, created_at_ms)",
  "CREATE INDEX tasks_by_state ON tasks (state, created_at_ms)",
  "CREATE INDEX tasks_by_outcome ON tasks (outcome, created_at_ms) WHERE outcome IS NOT NULL",
  "CREATE INDEX tasks_by_delivery ON tasks (delivery, created_at_ms)",
  "DROP INDEX tasks_by_requester",
  "DROP INDEX tasks_by_session",
  "DROP INDEX tasks_by_state",
  "DROP INDEX tasks_by_outcome",
  "DROP INDEX tasks_by_delivery",
  "CREATE INDEX nested_tasks ON tasks (requester, created_at_ms) WHERE requester != root_key",
  "CREATE INDEX tasks_named_apart ON tasks (session_key, created_at_ms) WHERE substr(session_key, -36) != run_id",
  "CREATE INDEX unended_tasks ON tasks (state, created_at_ms) WHERE state != 'ended'",
  "CREATE INDEX failed_tasks ON tasks (outcome, created_at_ms) WHERE outcome != 'success'",
  "CREATE INDEX unanswered_tasks ON tasks (delivery, created_at_ms) WHERE delivery != 'answered'",
  "CREATE INDEX tasks_by_user ON tasks (record ->> '$.spawn.user', created_at_ms) WHERE record ->> '$.spawn.user' IS NOT NULL",
]);

interface Row {
  id: number;
  created_at_ms: number;
  record: string;
}

const CHANGING = ["state", "outcome", "delivery"] as const;
/** Each index is billed as a row, so none holds the usual case. A filter for that finds enough in the order of time. */
const USUAL = { state: "ended", outcome: "success", delivery: "answered" } as const;
const TROUBLED = [
  "delivery = 'undelivered' AND delivery != 'answered'",
  "state IN ('queued', 'running', 'waiting') AND state != 'ended'",
];
const HAS_METADATA = `EXISTS (SELECT 1 FROM json_each(record, '$.spawn.metadata')
  WHERE key || '=' || iif(type IN ('true', 'false', 'null'), type, value) = ?)`;
const PENDING: TaskHandover = { delivery: "pending" };

const updateOf = (row: Row): TaskUpdate => JSON.parse(row.record);
const taskOf = ({ spawn, progress, handover = PENDING }: TaskUpdate): Task => ({ ...spawn, ...progress, ...handover });
const taskInRow = (row: Row): Task => taskOf(updateOf(row));

const unwritten = new WriteBehind<TaskUpdate>("tasks.unwritten", ({ spawn }) => spawn.runId, write);

function rowOf(actor: Actor, runId: string): Row | undefined {
  return actor.db.first<Row>(tables, "SELECT id, record FROM tasks WHERE run_id = ?", runId);
}

function merge(known: TaskUpdate, update: TaskUpdate): TaskUpdate {
  const hasEnded = (progress: TaskProgress): number => Number(progress.state === "ended");
  const isNewer = (hasEnded(update.progress) - hasEnded(known.progress) || update.revision - known.revision) >= 0;
  const { progress, revision } = isNewer ? update : known;
  return {
    spawn: { ...known.spawn, ...update.spawn },
    progress,
    revision,
    handover: update.handover ?? known.handover,
  };
}

function latest(actor: Actor, runId: string): TaskUpdate | undefined {
  return unwritten.get(actor, runId) ?? JSON.parse(rowOf(actor, runId)?.record ?? "null") ?? undefined;
}

/** Gives the task if the update changed it. */
export function recordTask(actor: Actor, update: TaskUpdate): Task | undefined {
  const { runId, sessionId, sessionKey, user } = update.spawn;
  const known = latest(actor, runId);
  const merged = merge(known ?? update, update);
  if (JSON.stringify(merged) === JSON.stringify(known)) return undefined;
  unwritten.put(actor, merged);
  if (!known && sessionId !== runId) recordSessionId(actor, sessionId, listedKey(user, sessionKey));
  const task = taskOf(merged);
  if (task.state === "ended" && known?.progress.state !== "ended") actor.emit(taskEnded, task);
  return task;
}

function write(actor: Actor, update: TaskUpdate): void {
  const row = rowOf(actor, update.spawn.runId);
  const record = JSON.stringify(update);
  const task = taskOf(update);
  if (row) {
    const before = taskInRow(row);
    // Each column that is set is billed as a row of its index.
    const changed = CHANGING.filter((column) => task[column] !== before[column]);
    const change = `UPDATE tasks SET ${[...changed, "record"].map((column) => `${column} = ?`)} WHERE id = ?`;
    actor.db.run(tables, change, ...changed.map((column) => task[column] ?? null), record, row.id);
  } else {
    const keys = [task.rootSessionKey, task.requesterSessionKey, task.sessionKey].map((it) => listedKey(task.user, it));
    const fixed = [task.runId, task.createdAt, task.rootRunId, ...keys];
    const changing = CHANGING.map((column) => task[column] ?? null);
    actor.db.run(
      tables,
      "INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...fixed,
      ...changing,
      record,
    );
  }
}

/** The requester holds the true records, so their copies go when it does. */
export function forgetTasksOf(actor: Actor, requesterKey: string): void {
  unwritten.flush(actor);
  const [condition, key] = byRequester(actor, requesterKey);
  const forget = `DELETE FROM tasks WHERE ${condition} AND requester = ? RETURNING run_id, session_key`;
  for (const row of actor.db.run<{ run_id: string; session_key: string }>(tables, forget, key, key)) {
    // A session that is still listed could be found only through its task.
    if (listedSession(actor, row.session_key)?.sessionId === row.run_id)
      recordSessionId(actor, row.run_id, row.session_key);
  }
}

export function forgetTasks(actor: Actor, runIds: string[]): void {
  unwritten.flush(actor);
  const forget = "DELETE FROM tasks WHERE run_id IN (SELECT value FROM json_each(?))";
  actor.db.run(tables, forget, JSON.stringify(runIds));
}

export function forgetTasksOfUser(actor: Actor, user: string): void {
  unwritten.flush(actor);
  actor.db.run(tables, "DELETE FROM tasks WHERE record ->> '$.spawn.user' = ?", user);
}

export function taskByRunId(actor: Actor, runId: string): Task | undefined {
  const update = latest(actor, runId);
  return update && taskOf(update);
}

type Condition = [sql: string, value: string];

function byRequester(actor: Actor, key: string): Condition {
  const nested = "requester = ? AND requester != root_key";
  return [actor.db.first(tables, `SELECT 1 FROM tasks WHERE ${nested} LIMIT 1`, key) ? nested : "root_key = ?", key];
}

function bySession(actor: Actor, key: string): Condition {
  const runId = key.slice(-36);
  return rowOf(actor, runId) ? ["run_id = ?", runId] : ["session_key = ? AND substr(session_key, -36) != run_id", key];
}

/** The narrowest of the filter's conditions that has an index, in the words of that index. */
function indexedCondition(actor: Actor, filter: TaskFilter): Condition | undefined {
  if (filter.sessionKey !== undefined) return bySession(actor, filter.sessionKey);
  if (filter.rootRunId !== undefined) return ["root_run_id = ?", filter.rootRunId];
  if (filter.parentRunId !== undefined) {
    const parent = taskByRunId(actor, filter.parentRunId);
    if (parent) return byRequester(actor, listedKey(parent.user, parent.sessionKey));
  }
  if (filter.requesterSessionKey !== undefined) return byRequester(actor, filter.requesterSessionKey);
  if (filter.rootSessionKey !== undefined) return ["root_key = ?", filter.rootSessionKey];
  const column = CHANGING.findLast((name) => (filter[name] ?? USUAL[name]) !== USUAL[name]);
  return column && [`${column} = ? AND ${column} != '${USUAL[column]}'`, filter[column] as string];
}

const SEARCHED = ["label", "taskName", "task", "runId"]
  .map((field) => `ifnull(record ->> '$.spawn.${field}', '')`)
  .join(" || char(10) || ");

/** A key in a filter names a session of the caller's own user, or of none. */
function withListedKeys(filter: TaskFilter, whose: Whose): TaskFilter {
  const [sessionKey, requesterSessionKey, rootSessionKey] = [
    filter.sessionKey,
    filter.requesterSessionKey,
    filter.rootSessionKey,
  ].map((key) => key && listedKey(whose, key));
  return { ...filter, sessionKey, requesterSessionKey, rootSessionKey };
}

export function findTasks(actor: Actor, asked: TaskFilter, whose?: Whose): Page<Task> {
  unwritten.flush(actor);
  const filter = withListedKeys(asked, whose);
  const where = new Conditions().past(filter.after, ["created_at_ms", "id"], "<");
  const indexed = indexedCondition(actor, filter);
  if (indexed) where.add(...indexed);
  where.add(whose && !indexed ? "record ->> '$.spawn.user' = ?" : "+(record ->> '$.spawn.user') IS ?", whose);
  // A unary `+` on a column keeps SQLite, which has no statistics here, from choosing the index of a wider filter.
  where
    .add("+session_key = ?", filter.sessionKey)
    .add("+root_run_id = ?", filter.rootRunId)
    .add("+requester = ?", filter.requesterSessionKey)
    .add("+root_key = ?", filter.rootSessionKey)
    .add("record ->> '$.spawn.label' = ?", filter.label)
    .add("record ->> '$.spawn.parentRunId' = ?", filter.parentRunId)
    .add(`instr(lower(${SEARCHED}), lower(?))`, filter.search)
    .add(HAS_METADATA, filter.metadata);
  for (const column of CHANGING) where.add(`+${column} = ?`, filter[column]);
  const query = `SELECT id, created_at_ms, record FROM tasks WHERE ${where.sql} ORDER BY created_at_ms DESC, id DESC LIMIT ?`;
  const rows = actor.db.all<Row>(tables, query, ...where.params, filter.limit + 1);
  return toPage(rows, filter.limit, (row) => [row.created_at_ms, row.id], taskInRow);
}

/** Tasks that are undelivered, or unended and without progress since `sinceMs`. */
export function troubledTasks(actor: Actor, sinceMs: number, limit: number): Task[] {
  unwritten.flush(actor);
  const query = `SELECT record FROM tasks WHERE ${TROUBLED[0]}
    UNION ALL SELECT record FROM tasks WHERE ${TROUBLED[1]} AND record ->> '$.progress.lastProgressAt' <= ? LIMIT ?`;
  const tasks = actor.db.all<Row>(tables, query, sinceMs, limit).map(taskInRow);
  return tasks.sort((a, b) => a.createdAt - b.createdAt);
}

/** Whether any task is undelivered or unended. It writes nothing. */
export function hasOpenTasks(actor: Actor): boolean {
  const waiting = unwritten.list(actor).map(taskOf);
  if (waiting.some(({ state, delivery }) => state !== "ended" || delivery === "undelivered")) return true;
  const others = "run_id NOT IN (SELECT value FROM json_each(?))";
  const runIds = JSON.stringify(waiting.map(({ runId }) => runId));
  return TROUBLED.some((open) =>
    actor.db.first(tables, `SELECT 1 FROM tasks WHERE ${open} AND ${others} LIMIT 1`, runIds),
  );
}

export type OpenTask = Pick<Task, "state" | "lastProgressAt"> & { waitingOn?: string | null };

/** The tasks that are unended, and as "ended" those that are undelivered. It writes nothing. */
export function openTasks(actor: Actor): OpenTask[] {
  const waiting = unwritten.list(actor).map(taskOf);
  const query = (open: string): string => `SELECT state, record ->> '$.progress.waitingOn' AS waitingOn,
    record ->> '$.progress.lastProgressAt' AS lastProgressAt FROM tasks
    WHERE ${open} AND run_id NOT IN (SELECT value FROM json_each(?))`;
  const runIds = JSON.stringify(waiting.map(({ runId }) => runId));
  return [
    ...waiting.filter(({ state, delivery }) => state !== "ended" || delivery === "undelivered"),
    ...TROUBLED.flatMap((open) => actor.db.all<OpenTask>(tables, query(open), runIds)),
  ];
}
