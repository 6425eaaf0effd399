import { createHash } from "node:crypto";
import type { Actor } from "../../actor/actor.ts";
import { type Address, forUser, type User } from "../../actor/address.ts";
import { defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page, Paging } from "../../api/pages.ts";
import type { UserSummary } from "../../api/users.ts";
import { Refusal } from "../../refusal.ts";
import { loadableConfig } from "./access.ts";
import { Meter } from "./meter.ts";
import type { UsageLine } from "./protocol.ts";
import { liveRecord } from "./record.ts";
import { forgetUserUsage, recordUserUsage, usedBy, whyUserCapped } from "./user-usage.ts";

const tables = defineTables("users", [
  "CREATE TABLE users (id TEXT PRIMARY KEY, created_at_ms INTEGER NOT NULL) WITHOUT ROWID",
  // Only a user who has been erased has a row here, and it does not hold the id.
  "CREATE TABLE user_generations (digest TEXT PRIMARY KEY, generation INTEGER NOT NULL) WITHOUT ROWID",
]);

interface Row {
  id: string;
  created_at_ms: number;
}

/** What a request or a session must know of its user. */
export interface UserStatus {
  user: User;
  /** Why no model call may start now. */
  capped?: string;
  /** How long the user must wait for the rate to allow more work. */
  waitMs: number;
}

/** With `counts`, it is a request that counts towards the user's rate. It stores nothing. */
export const readUserStatus = defineCall<{ id: string; counts: boolean }, UserStatus>("users.status");
/** Lists the user, and gives the generation for which a token is to be signed. */
export const noteToken = defineCall<{ id: string }, User>("users.token");
export const listUsers = defineCall<Paging, Page<UserSummary>>("users.list");
export const readUser = defineCall<{ id: string }, UserSummary>("users.read");

const digestOf = (id: string): string => createHash("sha256").update(id).digest("hex");

export function currentUser(actor: Actor, id: string): User {
  const query = "SELECT generation FROM user_generations WHERE digest = ?";
  return { id, generation: actor.db.first<{ generation: number }>(tables, query, digestOf(id))?.generation ?? 0 };
}

export function isCurrent(actor: Actor, { id, generation }: User): boolean {
  return currentUser(actor, id).generation === generation;
}

/** The address of a listed session or workspace, which may belong to a user. */
export function addressOfUser(actor: Actor, id: string | undefined, address: Address): Address {
  return id === undefined ? address : forUser(address, currentUser(actor, id));
}

/** From now on the id names new, empty objects, and the user's tokens are refused. It gives the user as it was. */
export function endGeneration(actor: Actor, id: string): User {
  const old = currentUser(actor, id);
  actor.db.run(tables, "INSERT OR REPLACE INTO user_generations VALUES (?, ?)", digestOf(id), old.generation + 1);
  actor.db.run(tables, "DELETE FROM users WHERE id = ?", id);
  forgetUserUsage(actor, id);
  metersOf(actor).delete(id);
  return old;
}

function rowOf(actor: Actor, id: string): Row | undefined {
  return actor.db.first(tables, "SELECT * FROM users WHERE id = ?", id);
}

/** Lists the user, and counts model calls that were made for them. */
export function recordUser(actor: Actor, id: string, usage: UsageLine[] = []): void {
  if (!rowOf(actor, id)) actor.db.run(tables, "INSERT INTO users VALUES (?, ?)", id, actor.host.now());
  for (const line of usage) recordUserUsage(actor, id, line);
}

/** In the order of their last use. */
const metersOf = defineMemory(() => new Map<string, Meter>());

function takeRequest(actor: Actor, id: string, perMinute: number): number {
  const [meters, nowMs] = [metersOf(actor), actor.host.now()];
  const meter = meters.get(id) ?? new Meter();
  meters.delete(id);
  // A meter that has run empty says nothing, so an idle user holds no memory.
  for (const [other, oldest] of meters) {
    if (oldest.add(0, perMinute, nowMs) > 0) break;
    meters.delete(other);
  }
  meters.set(id, meter);
  return meter.take(perMinute, nowMs);
}

function summaryOf(actor: Actor, { id, created_at_ms }: Row): UserSummary {
  return { id, createdAt: created_at_ms, usage: usedBy(actor, id, "ever"), today: usedBy(actor, id, "today") };
}

export const userHandlers: Handlers = [
  readUserStatus.handle((actor, { id, counts }) => {
    liveRecord(actor);
    const { dailyBudget, requestsPerMinute } = loadableConfig(actor).config.users ?? {};
    return {
      user: currentUser(actor, id),
      capped: dailyBudget && whyUserCapped(actor, id, dailyBudget),
      waitMs: counts && requestsPerMinute ? takeRequest(actor, id, requestsPerMinute) : 0,
    };
  }),

  noteToken.handle((actor, { id }) =>
    actor.db.transact(() => {
      recordUser(actor, id);
      return currentUser(actor, id);
    }),
  ),

  listUsers.handle((actor, { after, limit }, _by, whose) => {
    const where = new Conditions().add("id = ?", whose).past(after, ["id"], ">");
    const query = `SELECT * FROM users WHERE ${where.sql} ORDER BY id LIMIT ?`;
    const rows = actor.db.all<Row>(tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.id],
      (row) => summaryOf(actor, row),
    );
  }),

  readUser.handle((actor, { id }) => {
    const row = rowOf(actor, id);
    if (!row) throw new Refusal(404, "unknown_user", `Nothing is stored for the user ${id}.`);
    return summaryOf(actor, row);
  }),
];
