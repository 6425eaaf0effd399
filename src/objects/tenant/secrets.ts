import type { Actor } from "../../actor/actor.ts";
import { audit } from "../../actor/audit.ts";
import { defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Caller } from "../../api/audit.ts";
import type { Resealed, SecretInfo } from "../../api/credentials.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { settingsChanged } from "./hooks.ts";
import { fingerprintOf } from "./master-key.ts";
import { liveRecord, revise } from "./record.ts";
import { Vault } from "./vault.ts";

const tables = defineTables("secrets", [
  "CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed TEXT NOT NULL, updated_at_ms INTEGER NOT NULL)",
]);

export interface Sealed {
  name: string;
  sealed: string;
}

/** Encrypting is asynchronous, so it comes before the transaction that stores the result. */
export async function sealSecrets(actor: Actor, uid: string, values: Record<string, string>): Promise<Sealed[]> {
  const entries = Object.entries(values);
  for (const [name, value] of entries) {
    if (value.length <= limits.secretChars) continue;
    throw new Refusal(413, "too_large", `The secret ${name} is over the limit of ${limits.secretChars} characters.`);
  }
  assertRoom(entries.length);
  if (entries.length === 0) return [];
  const vault = await Vault.of(actor.host.env, uid);
  return Promise.all(entries.map(async ([name, value]) => ({ name, sealed: await vault.seal(name, value) })));
}

function assertRoom(count: number): void {
  if (count <= limits.tenantSecrets) return;
  throw new Refusal(409, "too_many_secrets", `A tenant can have ${limits.tenantSecrets} secrets. Delete one first.`);
}

/** Every object of the tenant holds them all in memory. */
function assertSmallEnough(actor: Actor): void {
  const total = actor.db.first<{ bytes: number }>(tables, "SELECT sum(length(sealed)) AS bytes FROM secrets");
  if ((total?.bytes ?? 0) <= limits.tenantSecretsBytes) return;
  const message = `A tenant's secrets, encrypted, can take ${limits.tenantSecretsBytes} bytes together. Delete one first.`;
  throw new Refusal(409, "too_many_secrets", message);
}

export function storeSecrets(actor: Actor, secrets: Sealed[], by: Caller | undefined): void {
  if (secrets.length === 0) return;
  actor.db.transact(() => {
    for (const { name, sealed } of secrets) {
      actor.db.run(tables, "INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)", name, sealed, actor.host.now());
      audit(actor, by, "secret.set", name);
    }
    assertRoom(storedSecrets(actor).length);
    assertSmallEnough(actor);
    revise(actor);
    actor.emit(settingsChanged, {});
  });
}

export function storedSecrets(actor: Actor): SecretInfo[] {
  return actor.db.all(tables, "SELECT name, updated_at_ms AS updatedAt FROM secrets ORDER BY name");
}

/** Decrypts all secrets, and seals again under the current master key those that are under the previous one. */
export async function openSecrets(actor: Actor): Promise<{ values: Record<string, string>; unreadable: string[] }> {
  const rows = actor.db.all<Sealed>(tables, "SELECT name, sealed FROM secrets");
  if (rows.length === 0) return { values: {}, unreadable: [] };
  const vault = await Vault.of(actor.host.env, actor.self.tenant);
  const values = new Map<string, string>();
  for (const { name, sealed } of rows) {
    const opened = await vault.open(name, sealed);
    if (opened) values.set(name, opened.value);
    if (!opened?.isStale) continue;
    const update = "UPDATE secrets SET sealed = ? WHERE name = ? AND sealed = ?";
    actor.db.run(tables, update, await vault.seal(name, opened.value), name, sealed);
  }
  const unreadable = rows.map((row) => row.name).filter((name) => !values.has(name));
  if (unreadable.length > 0) actor.log("error", "secrets.unreadable", { count: unreadable.length });
  return { values: Object.fromEntries(values), unreadable };
}

export const setSecret = defineCall<{ name: string; value: string }, void>("secrets.set");
export const deleteSecret = defineCall<string, void>("secrets.delete");
export const listSecrets = defineCall<void, SecretInfo[]>("secrets.list");
/**
 * It takes the fingerprint of the wanted key. The object may run other variables than the Worker, so it says which key
 * it used. An older release does not.
 */
export const resealSecrets = defineCall<string, Resealed & { fingerprint?: string }>("secrets.reseal");

export const secretsHandlers: Handlers = [
  listSecrets.handle(storedSecrets),
  setSecret.handle(async (actor, { name, value }, by) => {
    storeSecrets(actor, await sealSecrets(actor, actor.self.tenant, { [name]: value }), by);
  }),
  deleteSecret.handle((actor, name, by) =>
    actor.db.transact(() => {
      const deleted = actor.db.run(tables, "DELETE FROM secrets WHERE name = ? RETURNING name", name);
      if (deleted.length === 0) throw new Refusal(404, "not_found", `There is no secret ${name}.`);
      audit(actor, by, "secret.deleted", name);
      revise(actor);
      actor.emit(settingsChanged, {});
    }),
  ),
  resealSecrets.handle(async (actor, wanted, by) => {
    liveRecord(actor);
    const fingerprint = fingerprintOf(actor.host.env.COVEY_MASTER_KEY);
    if (fingerprint === wanted) actor.db.transact(() => audit(actor, by, "secret.resealed", "*"));
    const { values, unreadable } = await openSecrets(actor);
    return { secrets: Object.keys(values).length, unreadable, fingerprint };
  }),
];
