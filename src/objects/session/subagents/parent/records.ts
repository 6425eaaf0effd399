import { discard, pack, unpack } from "../../../../actor/chunks.ts";
import { type Cell, defineCell, defineTables } from "../../../../actor/db.ts";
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
import { reviewTaskWaits } from "./wait.ts";

/** The children whose hand-over is over. `rowid` counts the spawns. */
const tables = defineTables("children", [
  `CREATE TABLE children (run_id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, ended_at_ms INTEGER, child TEXT NOT NULL,
    announce TEXT)`,
  "CREATE INDEX children_status ON children (status, ended_at_ms)",
  "DROP INDEX children_status",
]);

export type OpenStatus = Exclude<Child["status"], "answered" | "undelivered" | "dropped">;

/** A child whose hand-over is not over is open. Its record changes often, so it is in a cell, and listed here. */
interface Roster {
  spawned: number;
  open: { id: number; runId: string; status: OpenStatus }[];
  /** The settled children that ended last, the latest first. */
  recent: { id: number; endedAtMs: number }[];
}

interface Stored {
  id: number;
  child: Child;
  /** Packed. It is kept so that the result can be read, and sent again. */
  announce: string | null;
}

const rosterCell = defineCell<Roster>("children");
const openCell = (runId: string): Cell<Stored> => defineCell(`child/${runId}`);

/** The children whose records the directory has not been told of. */
const unpublished = defineCell<string[]>("children.unpublished");
/** Children spawned before this belong to an earlier conversation. */
export const conversationEpoch = defineCell<number>("children.since");

const LISTED_CHILDREN = 200;
const COLUMNS = "rowid AS id, child, announce";

function isOpen(status: Child["status"]): status is OpenStatus {
  return status !== "answered" && status !== "undelivered" && status !== "dropped";
}

function rosterOf({ db }: Session): Roster {
  return db.get(rosterCell) ?? { spawned: 0, open: [], recent: [] };
}

function select({ db }: Session, where: string, ...params: (string | number)[]): Stored[] {
  const rows = db.all<Stored & { child: string }>(tables, `SELECT ${COLUMNS} FROM children WHERE ${where}`, ...params);
  return rows.map((row) => ({ ...row, child: JSON.parse(row.child) }));
}

function find(session: Session, runId: string): Stored | undefined {
  return session.db.get(openCell(runId)) ?? select(session, "run_id = ?", runId)[0];
}

export function findChild(session: Session, runId: string): Child | undefined {
  return find(session, runId)?.child;
}

/** Times will not do: the clock stands still between the spawns of one step. */
export function spawnOrder(session: Session, { spawn }: Child): number {
  return find(session, spawn.runId)?.id ?? 0;
}

/** The next child in the order of their spawns. */
export function childAfter(session: Session, afterId: number): Stored | undefined {
  const open = rosterOf(session).open.find(({ id }) => id > afterId);
  const [settled] = select(session, "rowid > ? ORDER BY rowid LIMIT 1", afterId);
  return open && open.id < (settled?.id ?? Infinity) ? find(session, open.runId) : settled;
}

/** Every child that it has a record of, the open ones first. */
export function allChildren(session: Session): Child[] {
  const open = rosterOf(session).open.flatMap(({ runId }) => findChild(session, runId) ?? []);
  const settled = session.db.all<{ child: string }>(tables, "SELECT child FROM children");
  return [...open, ...settled.map(({ child }): Child => JSON.parse(child))];
}

/** Deletes the record of a child that has ended, with its result. */
export function forgetChild(session: Session, runId: string): void {
  const { db } = session;
  const { id, announce } = find(session, runId) as Stored;
  const { spawned, open, recent } = rosterOf(session);
  if (announce) discard(db, announce);
  db.set(openCell(runId), undefined);
  db.run(tables, "DELETE FROM children WHERE rowid = ?", id);
  db.set(rosterCell, { spawned, open: open.filter((it) => it.id !== id), recent: recent.filter((it) => it.id !== id) });
  reviewPendingReplies(session);
  publishSoon(session);
}

export function childrenIn(session: Session, status: OpenStatus): Child[] {
  return rosterOf(session).open.flatMap((open) => (open.status === status && findChild(session, open.runId)) || []);
}

export function countIn(session: Session, status: OpenStatus): number {
  return rosterOf(session).open.filter((open) => open.status === status).length;
}

/** The active children whose results will come by themselves. Only they count against `maxChildrenPerAgent`. */
export function countAnnouncing(session: Session): number {
  return childrenIn(session, "active").filter((child) => !child.collected).length;
}

/** Those of them that a yield waits for. A spawn can say that it expects no result. */
export function countAwaited(session: Session): number {
  return childrenIn(session, "active").filter((child) => !child.collected && child.completion !== "none").length;
}

export function hasActiveChildren(session: Session): boolean {
  return countIn(session, "active") > 0;
}

function endOf({ progress }: Child): number {
  return progress.endedAt ?? 0;
}

/** Active children in the order of their spawns, then those that ended recently, the latest first. */
export function listedChildren(session: Session): Child[] {
  const sinceMs = session.host.now() - limits.recentMs;
  const epoch = session.db.get(conversationEpoch) ?? 0;
  const { open, recent } = rosterOf(session);
  const ids = JSON.stringify(recent.map(({ id }) => id));
  const settled = recent.length > 0 ? select(session, "rowid IN (SELECT value FROM json_each(?))", ids) : [];
  const ended = [...open.flatMap(({ runId }) => find(session, runId) ?? []), ...settled]
    .filter(({ child }) => hasEnded(child) && endOf(child) > sinceMs)
    .sort((a, b) => endOf(b.child) - endOf(a.child) || b.id - a.id)
    .slice(0, LISTED_CHILDREN);
  const all = [
    ...childrenIn(session, "active"),
    ...childrenIn(session, "stopping"),
    ...ended.map(({ child }) => child),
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
  const { runId } = child.spawn;
  store(session, { id: rosterOf(session).spawned + 1, announce: null, ...find(session, runId), child });
  if (isNews) publishChild(session, runId);
  if (child.status === "dropped" || child.status === "answered") reviewPendingReplies(session);
  reviewTaskWaits(session, child);
  session.emit(childChanged, child);
  return child;
}

function store(session: Session, { id, child, announce }: Stored): void {
  const { db, host } = session;
  const {
    spawn: { runId },
    status,
  } = child;
  const roster = rosterOf(session);
  const open = roster.open.filter((other) => other.id !== id);
  const recent = roster.recent.filter((other) => other.id !== id && other.endedAtMs > host.now() - limits.recentMs);
  db.transact(() => {
    if (isOpen(status)) {
      // An undelivered result is being sent again.
      if (id <= roster.spawned && !db.get(openCell(runId))) db.run(tables, "DELETE FROM children WHERE rowid = ?", id);
      open.push({ id, runId, status });
    } else {
      const insert = "INSERT OR REPLACE INTO children (rowid, run_id, status, child, announce) VALUES (?, ?, ?, ?, ?)";
      db.run(tables, insert, id, runId, status, JSON.stringify(child), announce);
      recent.push({ id, endedAtMs: endOf(child) });
    }
    db.set(openCell(runId), isOpen(status) ? { id, child, announce } : undefined);
    db.set(rosterCell, {
      spawned: Math.max(roster.spawned, id),
      open: open.sort((a, b) => a.id - b.id),
      recent: recent.sort((a, b) => b.endedAtMs - a.endedAtMs || b.id - a.id).slice(0, LISTED_CHILDREN),
    });
  });
}

/** The first release kept every child in the table. */
export function upgradeChildren(session: Session): void {
  const [last] = session.db.get(rosterCell) ? [] : select(session, "1 ORDER BY rowid DESC LIMIT 1");
  if (!last) return;
  session.db.set(rosterCell, { spawned: last.id, open: [], recent: [] });
  const inUse = "status IN ('active', 'stopping', 'stored', 'consumed') OR ended_at_ms > ?";
  for (const stored of select(session, inUse, session.host.now() - limits.recentMs)) store(session, stored);
}

/** Puts the child's record into the next update of the directory. */
export function publishChild(session: Session, runId: string): void {
  const changed = session.db.get(unpublished) ?? [];
  if (changed.includes(runId)) return;
  session.db.set(unpublished, [...changed, runId]);
  publishSoon(session);
}

export function saveAnnounce(session: Session, announce: Announce): void {
  const stored = find(session, announce.runId);
  if (stored?.announce) discard(session.db, stored.announce);
  if (stored) store(session, { ...stored, announce: pack(session.db, JSON.stringify(announce)) });
}

export function findAnnounce(session: Session, runId: string): Announce | undefined {
  const packed = find(session, runId)?.announce;
  return packed ? JSON.parse(unpack(session.db, packed)) : undefined;
}

export function takeUnpublished(session: Session): Child[] {
  const runIds = session.db.get(unpublished) ?? [];
  session.db.set(unpublished, undefined);
  return runIds.flatMap((runId) => findChild(session, runId) ?? []);
}

function handoverOf({ status, deliveryError, retryAtMs, listedValue, extras }: Child): TaskHandover {
  const delivery = status === "active" || status === "stopping" ? "pending" : status;
  return {
    delivery,
    deliveryError,
    deliveryRetryAt: retryAtMs,
    redeliveredAt: extras.redeliveredAtMs,
    value: listedValue,
  };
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
