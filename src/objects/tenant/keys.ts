import { createHash, randomBytes } from "node:crypto";
import type { Actor } from "../../actor/actor.ts";
import { audit } from "../../actor/audit.ts";
import { defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Caller } from "../../api/audit.ts";
import type { Key, Scope } from "../../api/credentials.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { keyRevoked } from "./hooks.ts";
import { revise } from "./record.ts";

/** The key itself never reaches an object. */
export type NewKey = Omit<Key, "createdAt"> & { hash: string };

const COVERED: Record<Scope, Scope[]> = {
  hook: ["hook"],
  runner: ["runner"],
  read: ["read"],
  write: ["hook", "read", "write"],
  admin: ["hook", "read", "write", "admin"],
};

export function covers(held: Scope, needed: Scope): boolean {
  return COVERED[held].includes(needed);
}

export function tenantOfKey(key: string): string | undefined {
  return /^cv_([^_]+)_/.exec(key)?.[1];
}

/** A key is 192 random bits, so a fast hash without salt is enough. */
export function hashKey(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}

export function mintKey(tenantId: string, scope: Scope, name: string): { key: string; stored: NewKey } {
  const randomHex = (bytes: number): string => randomBytes(bytes).toString("hex");
  const key = `cv_${tenantId}_${randomHex(24)}`;
  return { key, stored: { id: `key_${randomHex(6)}`, scope, name, hash: hashKey(key) } };
}

const tables = defineTables("keys", [
  `CREATE TABLE keys (id TEXT PRIMARY KEY, hash TEXT NOT NULL, scope TEXT NOT NULL, name TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL) WITHOUT ROWID`,
]);

function storedKeys(actor: Actor): (Key & NewKey)[] {
  return actor.db.all(tables, "SELECT id, hash, scope, name, created_at_ms AS createdAt FROM keys ORDER BY 5, id");
}

export function keyName(actor: Actor, id: string): string | undefined {
  return actor.db.first<{ name: string }>(tables, "SELECT name FROM keys WHERE id = ?", id)?.name;
}

export function keyIdsOf(actor: Actor): string[] {
  return storedKeys(actor).map(({ id }) => id);
}

export function keysByHash(actor: Actor): Record<string, Omit<Key, "createdAt">> {
  return Object.fromEntries(storedKeys(actor).map(({ hash, id, scope, name }) => [hash, { id, scope, name }]));
}

/** Replaces the key that has the same id. */
export function storeKey(actor: Actor, { id, hash, scope, name }: NewKey, by?: Caller): Key {
  if (storedKeys(actor).filter((key) => key.id !== id).length >= limits.tenantKeys) {
    throw new Refusal(409, "too_many_keys", `A tenant can have ${limits.tenantKeys} keys. Revoke one first.`);
  }
  const createdAt = actor.host.now();
  actor.db.transact(() => {
    actor.db.run(tables, "INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", id, hash, scope, name, createdAt);
    revise(actor);
    audit(actor, by, "key.created", id, { scope, name });
  });
  return { id, scope, name, createdAt };
}

export const addKey = defineCall<NewKey, Key>("keys.add");
export const listKeys = defineCall<void, Key[]>("keys.list");
export const revokeKey = defineCall<string, void>("keys.revoke");

export const keysHandlers: Handlers = [
  addKey.handle(storeKey),
  listKeys.handle((actor) => storedKeys(actor).map(({ hash: _, ...key }) => key)),
  revokeKey.handle((actor, id, by) =>
    actor.db.transact(() => {
      const remove = "DELETE FROM keys WHERE id = ? RETURNING id, scope, name";
      const [revoked] = actor.db.run<Omit<Key, "createdAt">>(tables, remove, id);
      if (!revoked) throw new Refusal(404, "not_found", "There is no key with this id.");
      revise(actor);
      audit(actor, by, "key.revoked", id, { scope: revoked.scope, name: revoked.name });
      actor.emit(keyRevoked, revoked);
      actor.log("info", "key.revoked", { keyId: id });
    }),
  ),
];
