import type { Actor } from "../../actor/actor.ts";
import type { Address } from "../../actor/address.ts";
import { keyOf, kindOf, userOf } from "../../actor/address.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import { quotasOf } from "./record.ts";
import { listedKey, listedSession } from "./session-directory.ts";

const othersBytes = defineCell<number>("storedBytes");

const bytesOf = (address: Address): Cell<number> => defineCell(`storedBytes/${address}`);

export function hasStored(actor: Actor, address: Address): boolean {
  return actor.db.get(bytesOf(address)) !== undefined;
}

/** Gives the growth. A size that `isInRecord`, that of the session, needs no cell unless it has one from before. */
export function recordStoredBytes(actor: Actor, from: Address, bytes: number, isInRecord = false): number {
  const { db } = actor;
  const inCell = db.get(bytesOf(from));
  const listed =
    kindOf(from) === "session" ? listedSession(actor, listedKey(userOf(from)?.id, keyOf(from))) : undefined;
  const growth = bytes - (inCell ?? listed?.storedBytes ?? 0);
  if (growth === 0) return 0;
  if (inCell !== undefined || !isInRecord) db.set(bytesOf(from), bytes || undefined);
  db.set(othersBytes, (db.get(othersBytes) ?? 0) + growth);
  return growth;
}

export function storedBytes(actor: Actor): number {
  return (actor.db.get(othersBytes) ?? 0) + actor.host.storage.sizeBytes();
}

export function whyFull(actor: Actor): string | undefined {
  const quota = quotasOf(actor).storedBytes;
  if (storedBytes(actor) <= quota) return undefined;
  return `This tenant stores more than its quota of ${quota} bytes. Delete files, set session.archiveRetentionDays, or ask the operator for more.`;
}
