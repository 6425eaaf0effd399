import { OPERATOR } from "../api/audit.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";

/** The key that opened a stream, and the revision of its tenant in which the Worker found that key. */
export interface Watcher {
  keyId: string;
  revision: number;
  /** When the user's token that opened it ends. */
  untilMs?: number;
}

export function watcherQuery(keyId: string, { revision }: TenantSnapshot, untilMs?: number): URLSearchParams {
  return new URLSearchParams({ keyId, revision: String(revision), ...(untilMs && { untilMs: String(untilMs) }) });
}

export function watcherOf(request: Request): Watcher {
  const { keyId = "", revision, untilMs } = Object.fromEntries(new URL(request.url).searchParams);
  return { keyId, revision: Number(revision), untilMs: Number(untilMs) || undefined };
}

/** A key can be newer than what an object knows of its tenant, so only a later revision shows that it is gone. */
export function isRevoked({ keyId, revision }: Watcher, tenant: Pick<TenantSnapshot, "revision" | "keyIds">): boolean {
  return tenant.revision > revision && keyId !== OPERATOR && !tenant.keyIds.includes(keyId);
}

export function hasExpired({ untilMs = Infinity }: Watcher, nowMs: number): boolean {
  return nowMs >= untilMs;
}
