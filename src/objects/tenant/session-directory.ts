import type { Actor } from "../../actor/actor.ts";
import type { Whose } from "../../actor/address.ts";
import { defineTables } from "../../actor/db.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page } from "../../api/pages.ts";
import type { SessionRecord } from "../../api/records.ts";
import type { SessionFilter, SessionName } from "./protocol.ts";
import { WriteBehind } from "./write-behind.ts";

const tables = defineTables("sessions", [
  `CREATE TABLE sessions (key TEXT PRIMARY KEY, root TEXT NOT NULL, agent_id TEXT NOT NULL, kind TEXT NOT NULL,
    label TEXT, search TEXT NOT NULL, archived INTEGER NOT NULL, updated_at_ms INTEGER NOT NULL, record TEXT NOT NULL)
    WITHOUT ROWID`,
  "CREATE INDEX sessions_by_time ON sessions (archived, updated_at_ms)",
  "CREATE INDEX sessions_by_root ON sessions (root, archived, updated_at_ms)",
  "CREATE INDEX sessions_by_agent ON sessions (agent_id, archived, updated_at_ms)",
  "CREATE INDEX sessions_by_label ON sessions (label, archived, updated_at_ms) WHERE label IS NOT NULL",
  "CREATE TABLE session_ids (session_id TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID",
  "DROP INDEX sessions_by_time",
  "DROP INDEX sessions_by_root",
  "DROP INDEX sessions_by_agent",
  "CREATE INDEX roots_by_time ON sessions (archived, updated_at_ms) WHERE key = root",
  "CREATE INDEX roots_by_agent ON sessions (agent_id, archived, updated_at_ms) WHERE key = root",
  "CREATE INDEX spawned_by_time ON sessions (archived, updated_at_ms, key, agent_id) WHERE key != root",
  "CREATE INDEX spawned_by_root ON sessions (root, archived, updated_at_ms) WHERE key != root",
  "CREATE INDEX sessions_by_user ON sessions (record ->> '$.user', archived, updated_at_ms) WHERE record ->> '$.user' IS NOT NULL",
]);

/** What the directory's columns hold for a session key, which two users may share. */
export function listedKey(user: Whose, key: string): string {
  return user ? `user/${encodeURIComponent(user)}/${key}` : key;
}

function sessionNamed(listed: string): SessionName {
  const [, user, key = listed] = /^user\/([^/]+)\/(.*)$/s.exec(listed) ?? [];
  return { user: user && decodeURIComponent(user), key };
}

/** Each index is billed as a row at every write, so roots and spawned sessions have only those that they need. */
const HALVES = ["key = root", "key != root"];

interface Row {
  key: string;
  root: string;
  updated_at_ms: number;
  record: string;
}

type Listed = SessionRecord & { storedBytes?: number };

const unwritten = new WriteBehind<Listed>("sessions.unwritten", ({ user, key }) => listedKey(user, key), write);

function recordOf(row: Row): SessionRecord {
  const { storedBytes: _, ...record }: Listed = JSON.parse(row.record);
  return record;
}

function write(actor: Actor, session: Listed): void {
  const { user, key, ancestors, agentId, kind, label = null, title, archivedAt, updatedAt } = session;
  // SQLite folds the case of ASCII alone.
  const search = [key, label, title].join("\n").toLowerCase();
  const keys = [key, ancestors[0] ?? key].map((it) => listedKey(user, it));
  const columns = [...keys, agentId, kind, label, search, archivedAt ? 1 : 0, updatedAt];
  const insert = "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
  actor.db.run(tables, insert, ...columns, JSON.stringify(session));
}

/** The id of a session that is named after its task needs no row: the task leads to it. */
export function recordSession(actor: Actor, session: Listed, isNamedAfterTask = false): void {
  unwritten.put(actor, session);
  if (!isNamedAfterTask) recordSessionId(actor, session.sessionId, listedKey(session.user, session.key));
}

/** Here and below, `key` is a `listedKey`. */
export function listedSession(actor: Actor, key: string): Listed | undefined {
  const stored = (): Row | undefined => actor.db.first(tables, "SELECT record FROM sessions WHERE key = ?", key);
  return unwritten.get(actor, key) ?? JSON.parse(stored()?.record ?? "null") ?? undefined;
}

export function recordSessionId(actor: Actor, sessionId: string, key: string): void {
  actor.db.run(tables, "INSERT OR IGNORE INTO session_ids VALUES (?, ?)", sessionId, key);
}

export function sessionWithId(actor: Actor, sessionId: string): SessionName | undefined {
  const row = actor.db.first<Row>(tables, "SELECT key FROM session_ids WHERE session_id = ?", sessionId);
  return row && sessionNamed(row.key);
}

export function forgetSession(actor: Actor, key: string): void {
  unwritten.flush(actor);
  const forget = "DELETE FROM sessions WHERE key = ? RETURNING record";
  for (const { sessionId } of actor.db.run<Row>(tables, forget, key).map(recordOf)) {
    actor.db.run(tables, "DELETE FROM session_ids WHERE session_id = ?", sessionId);
  }
}

/** Those of the conversations before a reset too. No index helps, so it reads every id. */
export function forgetSessionIds(actor: Actor, key: string): void {
  actor.db.run(tables, "DELETE FROM session_ids WHERE key = ?", key);
}

export function forgetSessionsOfUser(actor: Actor, user: string): void {
  unwritten.flush(actor);
  actor.db.run(tables, "DELETE FROM sessions WHERE record ->> '$.user' = ?", user);
  actor.db.run(tables, "DELETE FROM session_ids WHERE instr(key, ?) = 1", listedKey(user, ""));
}

export function busySessions(actor: Actor): SessionName[] {
  unwritten.flush(actor);
  const query = "SELECT key FROM sessions WHERE archived = 0 AND record ->> '$.state' != 'idle'";
  return HALVES.flatMap((half) =>
    actor.db.all<Row>(tables, `${query} AND ${half}`).map((row) => sessionNamed(row.key)),
  );
}

/** Being archived is the last change to a session, so its `updatedAt` is that time. */
export function oldestArchived(actor: Actor, byMs: number, limit: number): SessionRecord[] {
  unwritten.flush(actor);
  const halves = HALVES.map(
    (half) => `SELECT record, updated_at_ms FROM sessions WHERE archived = 1 AND updated_at_ms <= ?1 AND ${half}`,
  );
  const query = `${halves.join(" UNION ALL ")} ORDER BY updated_at_ms LIMIT ?2`;
  return actor.db.all<Row>(tables, query, byMs, limit).map(recordOf);
}

/** The requester of a task that came by the API is not listed, so there its child is the top. */
const IS_TOP = `(key = root OR (json_array_length(record, '$.ancestors') = 1
  AND NOT EXISTS (SELECT 1 FROM sessions above WHERE above.key = sessions.root)))`;

function conditionsOf(filter: SessionFilter, archived: number, whose: Whose): Conditions {
  return new Conditions()
    .add(whose ? "record ->> '$.user' = ?" : "record ->> '$.user' IS ?", whose)
    .add("archived = ?", archived)
    .add("label = ?", filter.label)
    .add("agent_id = ?", filter.agentId)
    .add("kind IN (SELECT value FROM json_each(?))", filter.kinds && JSON.stringify(filter.kinds))
    .add("instr(search, ?)", filter.search?.toLowerCase())
    .add("updated_at_ms >= ?", filter.updatedSince)
    .add(`? AND ${IS_TOP}`, filter.top ? 1 : undefined)
    .past(filter.after, ["updated_at_ms", "key"], "<");
}

/** A half of the directory, and what narrows it to one range of an index. */
type Part = [half: string, narrow: (where: Conditions) => Conditions];

function partsOf(actor: Actor, { within }: SessionFilter, whose: Whose): Part[] {
  // The index of users narrows it more than any other.
  if (whose && !within) return [["1", (where) => where]];
  if (!within) return HALVES.map((half) => [half, (where) => where]);
  const { tree, agentIds = [] } = within;
  const parts = agentIds.flatMap((id) => HALVES.map((half): Part => [half, (where) => where.add("agent_id = ?", id)]));
  if (tree === undefined) return parts;
  const root = listedKey(whose, listedSession(actor, listedKey(whose, tree))?.ancestors[0] ?? tree);
  const below = "? IN (SELECT value FROM json_each(record, '$.ancestors'))";
  return [
    ...parts,
    ["1", (where) => where.add("key = ?", listedKey(whose, tree))],
    ["key != root", (where) => where.add("root = ?", root).add(below, tree)],
  ];
}

/** Merges the first rows of each part, so that no query sorts the whole directory. */
export function findSessions(actor: Actor, filter: SessionFilter, whose?: Whose): Page<SessionRecord> {
  unwritten.flush(actor);
  const found = partsOf(actor, filter, whose).flatMap(([half, narrow]) =>
    (filter.includeArchived ? [0, 1] : [0]).flatMap((archived) => {
      const where = narrow(conditionsOf(filter, archived, whose));
      const query = `SELECT key, updated_at_ms, record FROM sessions WHERE ${half} AND ${where.sql}
        ORDER BY updated_at_ms DESC, key DESC LIMIT ?`;
      return actor.db.all<Row>(tables, query, ...where.params, filter.limit + 1);
    }),
  );
  const rows = [...new Map(found.map((row) => [row.key, row])).values()];
  rows.sort((a, b) => b.updated_at_ms - a.updated_at_ms || (a.key < b.key ? 1 : -1));
  return toPage(rows, filter.limit, (row) => [row.updated_at_ms, row.key], recordOf);
}
