import type { AuditAction, Caller, Deed } from "../api/audit.ts";
import type { Actor } from "./actor.ts";
import { defineHook } from "./handlers.ts";

/** Somebody has done a thing that belongs in the audit log. It runs in the transaction of the change. */
export const audited = defineHook<{ by: Caller; deed: Deed }>("audited");

/** Call it in the transaction of the change. Without a caller, the change is part of an agent's work or an import. */
export function audit(
  actor: Actor,
  by: Caller | undefined,
  action: AuditAction,
  target: string,
  details?: object,
): void {
  if (by !== undefined) actor.emit(audited, { by, deed: { action, target, details: details && { ...details } } });
}

/** The details by which the `Tenant` says whose session or job it was. A user's own object needs none. */
export function ofUser(user: string | undefined): object | undefined {
  return user === undefined ? undefined : { user };
}
