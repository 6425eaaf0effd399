import { discard, pack, unpack } from "../../actor/chunks.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineTables } from "../../actor/db.ts";
import { defineTimer } from "../../actor/handlers.ts";
import { registerWithTenant } from "../../actor/maintenance.ts";
import type { StoredFile } from "../../api/attachments.ts";
import { limits } from "../../limits/index.ts";
import type { Reading } from "../../objects/session/files.ts";
import { reportSoon } from "../../objects/workspace/report.ts";
import { Refusal } from "../../refusal.ts";
import { filesLimits } from "./limits.ts";
import type { NewFile } from "./protocol.ts";

// The files of one owner. A file is kept while a session uses it, and one that none has used expires.

const tables = defineTables("uploads", [
  `CREATE TABLE uploads (id TEXT PRIMARY KEY, name TEXT NOT NULL, sizeBytes INTEGER NOT NULL,
    createdAt INTEGER NOT NULL, expiresAt INTEGER, base64 TEXT NOT NULL, reading TEXT)`,
  "CREATE INDEX uploads_expiry ON uploads (expiresAt) WHERE expiresAt IS NOT NULL",
  "CREATE TABLE upload_uses (sessionKey TEXT, id TEXT, PRIMARY KEY (sessionKey, id)) WITHOUT ROWID",
  "CREATE INDEX upload_uses_id ON upload_uses (id)",
]);

export const expiryTimer = defineTimer("uploads.expire");

export interface Row extends Omit<StoredFile, "expiresAt"> {
  expiresAt: number | null;
  /** Packed, as is `reading`, which is kept so that a file is parsed once. */
  base64: string;
  reading: string | null;
}

export function findFile({ db }: ConfiguredActor, id: string): Row | undefined {
  return db.first(tables, "SELECT * FROM uploads WHERE id = ?", id);
}

export function fileAfter({ db }: ConfiguredActor, id: string): Row | undefined {
  return db.first(tables, "SELECT * FROM uploads WHERE id > ? ORDER BY id LIMIT 1", id);
}

export function requireFile(actor: ConfiguredActor, id: string): Row {
  const row = findFile(actor, id);
  if (row) return row;
  const causes = "It may have expired, been deleted, or belong to another user.";
  throw new Refusal(404, "unknown_file", `There is no file ${JSON.stringify(id)}. ${causes}`);
}

export function describe({ id, name, sizeBytes, createdAt, expiresAt }: Row): StoredFile {
  return { id, name, sizeBytes, createdAt, expiresAt: expiresAt ?? undefined };
}

export function base64Of({ db }: ConfiguredActor, row: Row): string {
  return unpack(db, row.base64);
}

export function readingOf({ db }: ConfiguredActor, row: Row): Reading | undefined {
  return row.reading ? JSON.parse(unpack(db, row.reading)) : undefined;
}

/** Stores the file, unless the id is taken. */
export function addFile(
  actor: ConfiguredActor,
  id: string,
  { name, bytes }: NewFile,
  createdAt = actor.host.now(),
): void {
  const { db, host, tenant } = actor;
  if (findFile(actor, id)) return;
  if (bytes.length > limits.fileBytes)
    throw new Refusal(413, "too_large", `${JSON.stringify(name)} is over a file's ${limits.fileBytes} bytes.`);
  if (tenant.full) throw new Refusal(429, "over_quota", tenant.full, 3600);
  const expiresAt = host.now() + filesLimits.unusedUploadMs;
  db.transact(() => {
    const insert = "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, NULL)";
    db.run(tables, insert, id, name, bytes.length, createdAt, expiresAt, pack(db, bytes.toBase64()));
    actor.timers.setBy(expiryTimer, expiresAt);
    reportSoon(actor);
  });
}

export function saveReading(actor: ConfiguredActor, id: string, reading: Reading): void {
  const { db } = actor;
  db.transact(() => {
    if (requireFile(actor, id).reading) return;
    db.run(tables, "UPDATE uploads SET reading = ? WHERE id = ?", pack(db, JSON.stringify(reading)), id);
    reportSoon(actor);
  });
}

/** An id that names no file is passed over: the work that was given it fails when it reads it. */
export function addUse(actor: ConfiguredActor, id: string, sessionKey: string): void {
  const { db } = actor;
  // The mailbox now remembers the sender, so the store must be erased with its tenant even if it is empty.
  registerWithTenant(actor);
  if (!findFile(actor, id)) return;
  db.transact(() => {
    db.run(tables, "INSERT OR IGNORE INTO upload_uses VALUES (?, ?)", sessionKey, id);
    db.run(tables, "UPDATE uploads SET expiresAt = NULL WHERE id = ? AND expiresAt IS NOT NULL", id);
  });
}

export function usersOf({ db }: ConfiguredActor, id: string): string[] {
  const query = "SELECT sessionKey FROM upload_uses WHERE id = ?";
  return db.all<{ sessionKey: string }>(tables, query, id).map(({ sessionKey }) => sessionKey);
}

export function deleteFile(actor: ConfiguredActor, id: string): void {
  const { db } = actor;
  db.transact(() => {
    for (const row of db.run<Row>(tables, "DELETE FROM uploads WHERE id = ? RETURNING *", id)) {
      discard(db, row.base64);
      discard(db, row.reading ?? "");
      db.run(tables, "DELETE FROM upload_uses WHERE id = ?", id);
      reportSoon(actor);
    }
  });
}

/** Ends a session's uses, and deletes each of its files that no other session uses. */
export function dropUses(actor: ConfiguredActor, sessionKey: string): void {
  const { db } = actor;
  db.transact(() => {
    const used = db.run<{ id: string }>(
      tables,
      "DELETE FROM upload_uses WHERE sessionKey = ? RETURNING id",
      sessionKey,
    );
    for (const { id } of used) {
      if (!db.first(tables, "SELECT 1 FROM upload_uses WHERE id = ? LIMIT 1", id)) deleteFile(actor, id);
    }
  });
}

/** Deletes a page of the files that are due, and sets the timer for the next one. */
export function expireFiles(actor: ConfiguredActor): void {
  const query = "SELECT id, expiresAt FROM uploads WHERE expiresAt IS NOT NULL ORDER BY expiresAt LIMIT ?";
  const next = (count: number) => actor.db.all<{ id: string; expiresAt: number }>(tables, query, count);
  for (const { id, expiresAt } of next(limits.pageRows)) if (expiresAt <= actor.host.now()) deleteFile(actor, id);
  for (const { expiresAt } of next(1)) actor.timers.set(expiryTimer, expiresAt);
}
