import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";

const tables = defineTables("origins", [
  "CREATE TABLE origins (origin TEXT, uid TEXT, PRIMARY KEY (origin, uid)) WITHOUT ROWID",
  "CREATE INDEX origins_by_tenant ON origins (uid)",
]);

/** It writes only what has changed, since every report of a tenant repeats the list. */
export function recordOrigins({ db }: Actor, uid: string, origins: string[]): void {
  const known = db
    .all<{ origin: string }>(tables, "SELECT origin FROM origins WHERE uid = ?", uid)
    .map((it) => it.origin);
  for (const origin of new Set(known).difference(new Set(origins)))
    db.run(tables, "DELETE FROM origins WHERE origin = ? AND uid = ?", origin, uid);
  for (const origin of new Set(origins).difference(new Set(known)))
    db.run(tables, "INSERT INTO origins VALUES (?, ?)", origin, uid);
}

export function hasOrigin({ db }: Actor, origin: string): boolean {
  return db.first(tables, "SELECT 1 FROM origins WHERE origin IN (?, '*') LIMIT 1", origin) !== undefined;
}
