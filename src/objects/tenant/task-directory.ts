import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page } from "../../api/pages.ts";
import type { Task, TaskHandover, TaskProgress } from "../../api/records.ts";
import type { TaskFilter } from "../../api/tasks.ts";
import type { TaskUpdate } from "./protocol.ts";
import { recordSessionId } from "./session-directory.ts";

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
]);

interface Row {
  id: number;
  created_at_ms: number;
  record: string;
}

const CHANGING = ["state", "outcome", "delivery"] as const;
const PENDING: TaskHandover = { delivery: "pending" };

const updateOf = (row: Row): TaskUpdate => JSON.parse(row.record);
const taskOf = ({ spawn, progress, handover = PENDING }: TaskUpdate): Task => ({ ...spawn, ...progress, ...handover });
const taskInRow = (row: Row): Task => taskOf(updateOf(row));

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

/** Gives the task if the update changed it. */
export function recordTask(actor: Actor, update: TaskUpdate): Task | undefined {
  const row = rowOf(actor, update.spawn.runId);
  const merged = merge(row ? updateOf(row) : update, update);
  const record = JSON.stringify(merged);
  if (record === row?.record) return undefined;
  const task = taskOf(merged);
  if (row) {
    const before = taskInRow(row);
    // Each column that is set is billed as a row of its index.
    const changed = CHANGING.filter((column) => task[column] !== before[column]);
    const change = `UPDATE tasks SET ${[...changed, "record"].map((column) => `${column} = ?`)} WHERE id = ?`;
    actor.db.run(tables, change, ...changed.map((column) => task[column] ?? null), record, row.id);
  } else {
    const fixed = [
      task.runId,
      task.createdAt,
      task.rootRunId,
      task.rootSessionKey,
      task.requesterSessionKey,
      task.sessionKey,
    ];
    const changing = CHANGING.map((column) => task[column] ?? null);
    actor.db.run(
      tables,
      "INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...fixed,
      ...changing,
      record,
    );
    recordSessionId(actor, task.sessionId, task.sessionKey);
  }
  return task;
}

/** The requester holds the true records, so their copies go when it does. */
export function forgetTasksOf(actor: Actor, requesterKey: string): void {
  actor.db.run(tables, "DELETE FROM tasks WHERE requester = ?", requesterKey);
}

export function taskByRunId(actor: Actor, runId: string): Task | undefined {
  const row = rowOf(actor, runId);
  return row && taskInRow(row);
}

export function findTasks(actor: Actor, filter: TaskFilter): Page<Task> {
  const bySelectivity = {
    session_key: filter.sessionKey,
    root_run_id: filter.rootRunId,
    requester: filter.requesterSessionKey,
    root_key: filter.rootSessionKey,
    delivery: filter.delivery,
    outcome: filter.outcome,
    state: filter.state,
    "(record ->> '$.spawn.label')": filter.label,
  };
  const where = new Conditions().past(filter.after, ["created_at_ms", "id"], "<");
  Object.entries(bySelectivity)
    .filter(([, value]) => value !== undefined)
    // A unary `+` on a column keeps SQLite, which has no statistics here, from choosing the index of a wider filter.
    .forEach(([column, value], index) => void where.add(`${index > 0 ? "+" : ""}${column} = ?`, value));
  const query = `SELECT id, created_at_ms, record FROM tasks WHERE ${where.sql} ORDER BY created_at_ms DESC, id DESC LIMIT ?`;
  const rows = actor.db.all<Row>(tables, query, ...where.params, filter.limit + 1);
  return toPage(rows, filter.limit, (row) => [row.created_at_ms, row.id], taskInRow);
}

/** Tasks that are undelivered, or unended and without progress since `sinceMs`. */
export function troubledTasks(actor: Actor, sinceMs: number, limit: number): Task[] {
  const query = `SELECT record FROM tasks WHERE delivery = 'undelivered'
    OR (state IN ('queued', 'running', 'waiting') AND record ->> '$.progress.lastProgressAt' <= ?) LIMIT ?`;
  const tasks = actor.db.all<Row>(tables, query, sinceMs, limit).map(taskInRow);
  return tasks.sort((a, b) => a.createdAt - b.createdAt);
}
