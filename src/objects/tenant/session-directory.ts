import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page } from "../../api/pages.ts";
import type { SessionRecord } from "../../api/records.ts";
import type { SessionFilter } from "./protocol.ts";

const tables = defineTables("sessions", [
  `CREATE TABLE sessions (key TEXT PRIMARY KEY, root TEXT NOT NULL, agent_id TEXT NOT NULL, kind TEXT NOT NULL,
    label TEXT, search TEXT NOT NULL, archived INTEGER NOT NULL, updated_at_ms INTEGER NOT NULL, record TEXT NOT NULL)
    WITHOUT ROWID`,
  "CREATE INDEX sessions_by_time ON sessions (archived, updated_at_ms)",
  "CREATE INDEX sessions_by_root ON sessions (root, archived, updated_at_ms)",
  "CREATE INDEX sessions_by_agent ON sessions (agent_id, archived, updated_at_ms)",
  "CREATE INDEX sessions_by_label ON sessions (label, archived, updated_at_ms) WHERE label IS NOT NULL",
  "CREATE TABLE session_ids (session_id TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID",
]);

interface Row {
  key: string;
  root: string;
  updated_at_ms: number;
  record: string;
}

const recordOf = (row: Row): SessionRecord => JSON.parse(row.record);

export function recordSession(actor: Actor, session: SessionRecord): void {
  const { key, ancestors, agentId, kind, label = null, title, archivedAt, updatedAt } = session;
  // SQLite folds the case of ASCII alone.
  const search = [key, label, title].join("\n").toLowerCase();
  const columns = [key, ancestors[0] ?? key, agentId, kind, label, search, archivedAt ? 1 : 0, updatedAt];
  const insert = "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
  actor.db.run(tables, insert, ...columns, JSON.stringify(session));
  recordSessionId(actor, session.sessionId, key);
}

export function recordSessionId(actor: Actor, sessionId: string, key: string): void {
  actor.db.run(tables, "INSERT OR IGNORE INTO session_ids VALUES (?, ?)", sessionId, key);
}

export function keyOfSessionId(actor: Actor, sessionId: string): string | undefined {
  return actor.db.first<Row>(tables, "SELECT key FROM session_ids WHERE session_id = ?", sessionId)?.key;
}

export function forgetSession(actor: Actor, key: string): void {
  const forget = "DELETE FROM sessions WHERE key = ? RETURNING record";
  for (const { sessionId } of actor.db.run<Row>(tables, forget, key).map(recordOf)) {
    actor.db.run(tables, "DELETE FROM session_ids WHERE session_id = ?", sessionId);
  }
}

export function busySessionKeys(actor: Actor): string[] {
  const query = "SELECT key FROM sessions WHERE archived = 0 AND record ->> '$.state' != 'idle'";
  return actor.db.all<Row>(tables, query).map((row) => row.key);
}

/** Being archived is the last change to a session, so its `updatedAt` is that time. */
export function oldestArchived(actor: Actor, byMs: number, limit: number): SessionRecord[] {
  const query = "SELECT record FROM sessions WHERE archived = 1 AND updated_at_ms <= ? ORDER BY updated_at_ms LIMIT ?";
  return actor.db.all<Row>(tables, query, byMs, limit).map(recordOf);
}

/** The requester of a task that came by the API is not listed, so there its child is the top. */
const IS_TOP = `(key = root OR (json_array_length(record, '$.ancestors') = 1
  AND NOT EXISTS (SELECT 1 FROM sessions above WHERE above.key = sessions.root)))`;

function conditionsOf(filter: SessionFilter, archived: number): Conditions {
  return new Conditions()
    .add("archived = ?", archived)
    .add("label = ?", filter.label)
    .add("agent_id = ?", filter.agentId)
    .add("kind IN (SELECT value FROM json_each(?))", filter.kinds && JSON.stringify(filter.kinds))
    .add("instr(search, ?)", filter.search?.toLowerCase())
    .add("updated_at_ms >= ?", filter.updatedSince)
    .add(`? AND ${IS_TOP}`, filter.top ? 1 : undefined)
    .past(filter.after, ["updated_at_ms", "key"], "<");
}

type Part = (where: Conditions) => Conditions;

/** The parts of the directory that a filter reaches. Each is one range of an index. */
function partsOf(actor: Actor, { within }: SessionFilter): Part[] {
  if (!within) return [(where) => where];
  const { tree, agentIds = [] } = within;
  const parts: Part[] = agentIds.map((agentId) => (where) => where.add("agent_id = ?", agentId));
  if (tree === undefined) return parts;
  const root = actor.db.first<Row>(tables, "SELECT root FROM sessions WHERE key = ?", tree)?.root ?? tree;
  const below = "(key = ? OR ? IN (SELECT value FROM json_each(record, '$.ancestors')))";
  return [...parts, (where) => where.add("root = ?", root).add(below, tree, tree)];
}

/** Merges the first rows of each part, so that no query sorts the whole directory. */
export function findSessions(actor: Actor, filter: SessionFilter): Page<SessionRecord> {
  const found = partsOf(actor, filter).flatMap((narrow) =>
    (filter.includeArchived ? [0, 1] : [0]).flatMap((archived) => {
      const where = narrow(conditionsOf(filter, archived));
      const query = `SELECT key, updated_at_ms, record FROM sessions WHERE ${where.sql}
        ORDER BY updated_at_ms DESC, key DESC LIMIT ?`;
      return actor.db.all<Row>(tables, query, ...where.params, filter.limit + 1);
    }),
  );
  const rows = [...new Map(found.map((row) => [row.key, row])).values()];
  rows.sort((a, b) => b.updated_at_ms - a.updated_at_ms || (a.key < b.key ? 1 : -1));
  return toPage(rows, filter.limit, (row) => [row.updated_at_ms, row.key], recordOf);
}
