import type { Actor } from "../../actor/actor.ts";
import type { Address } from "../../actor/address.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import { quotasOf } from "./record.ts";

const othersBytes = defineCell<number>("storedBytes");

const bytesOf = (address: Address): Cell<number> => defineCell(`storedBytes/${address}`);

export function hasStored(actor: Actor, address: Address): boolean {
  return actor.db.get(bytesOf(address)) !== undefined;
}

export function recordStoredBytes(actor: Actor, from: Address, bytes: number): void {
  const { db } = actor;
  const itsBytes = bytesOf(from);
  const growth = bytes - (db.get(itsBytes) ?? 0);
  if (growth === 0) return;
  db.set(itsBytes, bytes || undefined);
  db.set(othersBytes, (db.get(othersBytes) ?? 0) + growth);
}

export function storedBytes(actor: Actor): number {
  return (actor.db.get(othersBytes) ?? 0) + actor.host.storage.sizeBytes();
}

export function whyFull(actor: Actor): string | undefined {
  const quota = quotasOf(actor).storedBytes;
  if (storedBytes(actor) <= quota) return undefined;
  return `This tenant stores more than its quota of ${quota} bytes. Delete files, set session.archiveRetentionDays, or ask the operator for more.`;
}
