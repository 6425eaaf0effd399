import { pack, unpack } from "../../../../actor/chunks.ts";
import { defineCell, defineTables } from "../../../../actor/db.ts";
import type { Task, TaskHandover } from "../../../../api/records.ts";
import { limits } from "../../../../limits/index.ts";
import type { TaskUpdate } from "../../../tenant/protocol.ts";
import { childChanged } from "../../hooks.ts";
import { publishSoon } from "../../publish.ts";
import type { Session } from "../../session.ts";
import { reviewPendingReplies } from "../../tools/sessions/exchange.ts";
import type { Announce, Child } from "../protocol.ts";
import type { ChildEvent } from "./transition.ts";
import { hasEnded, transition } from "./transition.ts";

export const childTables = defineTables("children", [
  `CREATE TABLE children (run_id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, ended_at_ms INTEGER, child TEXT NOT NULL,
    announce TEXT)`,
  "CREATE INDEX children_status ON children (status, ended_at_ms)",
]);

/** The children whose records the directory has not been told of. */
const unpublished = defineCell<string[]>("children.unpublished");
/** Children spawned before this belong to an earlier conversation. */
export const conversationEpoch = defineCell<number>("children.since");

const LISTED_CHILDREN = 200;
const ENDED = "'stored', 'consumed', 'answered', 'undelivered', 'dropped'";

function select(session: Session, where: string, ...params: (string | number)[]): Child[] {
  const rows = session.db.all<{ child: string }>(childTables, `SELECT child FROM children WHERE ${where}`, ...params);
  return rows.map((row) => JSON.parse(row.child));
}

export function findChild(session: Session, runId: string): Child | undefined {
  return select(session, "run_id = ?", runId)[0];
}

export function childrenIn(session: Session, status: Child["status"]): Child[] {
  return select(session, "status = ? ORDER BY rowid", status);
}

export function countIn(session: Session, status: Child["status"]): number {
  const query = "SELECT count(*) AS count FROM children WHERE status = ?";
  return session.db.first<{ count: number }>(childTables, query, status)?.count ?? 0;
}

export function hasActiveChildren(session: Session): boolean {
  return countIn(session, "active") > 0;
}

/** Active children in the order of their spawns, then those that ended recently, the latest first. */
export function listedChildren(session: Session): Child[] {
  const sinceMs = session.host.now() - limits.recentMs;
  const epoch = session.db.get(conversationEpoch) ?? 0;
  const recent = `status IN (${ENDED}) AND ended_at_ms > ? ORDER BY ended_at_ms DESC, rowid DESC LIMIT ${LISTED_CHILDREN}`;
  const all = [
    ...childrenIn(session, "active"),
    ...childrenIn(session, "stopping"),
    ...select(session, recent, sinceMs),
  ];
  return all.filter((child) => child.epoch >= epoch);
}

/** Stores the record of a child that is new here. `isNews` is false if the directory is told in another way. */
export function addChild(session: Session, child: Child, isNews = true): Child {
  return save(session, child, isNews);
}

/** Gives the new record, or nothing if there is no such child or the event came too late. */
export function changeChild(session: Session, runId: string, event: ChildEvent): Child | undefined {
  const known = findChild(session, runId);
  const next = known && transition(known, event, session.host.now());
  // A child that works tells the directory of its progress itself.
  return next && save(session, next, !["heard", "unreachable", "annotated"].includes(event.type));
}

function save(session: Session, child: Child, isNews: boolean): Child {
  const { db } = session;
  const { runId } = child.spawn;
  const upsert = `INSERT INTO children (run_id, status, ended_at_ms, child) VALUES (?, ?, ?, ?) ON CONFLICT (run_id)
    DO UPDATE SET status = excluded.status, ended_at_ms = excluded.ended_at_ms, child = excluded.child`;
  // Setting an indexed column is billed as a row of its index, even where the value stays.
  const inPlace = "UPDATE children SET child = ?4 WHERE run_id = ?1 AND status = ?2 AND ended_at_ms IS ?3 RETURNING 1";
  const values = [runId, child.status, child.progress.endedAt ?? null, JSON.stringify(child)];
  if (db.run(childTables, inPlace, ...values).length === 0) db.run(childTables, upsert, ...values);
  if (isNews) publishChild(session, runId);
  if (child.status === "dropped" || child.status === "answered") reviewPendingReplies(session);
  session.emit(childChanged, child);
  return child;
}

/** Puts the child's record into the next update of the directory. */
export function publishChild(session: Session, runId: string): void {
  const changed = session.db.get(unpublished) ?? [];
  if (changed.includes(runId)) return;
  session.db.set(unpublished, [...changed, runId]);
  publishSoon(session);
}

/** It is kept so that the result can be read, and sent again. */
export function saveAnnounce({ db }: Session, announce: Announce): void {
  db.run(
    childTables,
    "UPDATE children SET announce = ? WHERE run_id = ?",
    pack(db, JSON.stringify(announce)),
    announce.runId,
  );
}

export function findAnnounce({ db }: Session, runId: string): Announce | undefined {
  const row = db.first<{ announce: string | null }>(
    childTables,
    "SELECT announce FROM children WHERE run_id = ?",
    runId,
  );
  return row?.announce ? JSON.parse(unpack(db, row.announce)) : undefined;
}

export function takeUnpublished(session: Session): Child[] {
  const runIds = session.db.get(unpublished) ?? [];
  session.db.set(unpublished, undefined);
  return runIds.flatMap((runId) => findChild(session, runId) ?? []);
}

function handoverOf({ status, deliveryError, retryAtMs }: Child): TaskHandover {
  const delivery = status === "active" || status === "stopping" ? "pending" : status;
  return { delivery, deliveryError, deliveryRetryAt: retryAtMs };
}

export function taskOf(child: Child): Task {
  return { ...child.spawn, ...child.progress, ...handoverOf(child) };
}

export function taskUpdateOf(child: Child): TaskUpdate {
  const revision = hasEnded(child) ? Number.MAX_SAFE_INTEGER : 0;
  return { spawn: child.spawn, progress: child.progress, revision, handover: handoverOf(child) };
}

/** What people and models call it. */
export function nameOf({ spawn }: Child): string {
  return spawn.label ?? spawn.taskName ?? spawn.task.slice(0, 60).toWellFormed();
}
