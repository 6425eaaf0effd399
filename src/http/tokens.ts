import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { User } from "../actor/address.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import type { Env } from "../env.ts";

// A user's token is signed and not stored, so making one for every page load costs no row.

export interface Claims {
  user: User;
  /** The key that made the token. Revoking that key ends it. */
  keyId: string;
  agentId?: string;
  expiresAtMs: number;
}

const TOKEN = /^cvu_([^_]+)_([\w-]+)\.([\w-]{43})$/;

/**
 * The tenant's internal id is signed too, so a token does not pass to a later tenant of the same name. The operator's key
 * cannot be revoked, only replaced, so it is a part of the secret: a new one ends every token.
 */
function sign(env: Env, { uid }: TenantSnapshot, payload: string): string {
  const secret = JSON.stringify(["user-token", env.COVEY_MASTER_KEY, env.COVEY_ADMIN_KEY]);
  return createHmac("sha256", secret).update(`${uid}/${payload}`).digest("base64url");
}

export function mintToken(env: Env, tenant: TenantSnapshot, claims: Claims): string {
  const payload = Buffer.from(JSON.stringify(claims)).toString("base64url");
  return `cvu_${tenant.id}_${payload}.${sign(env, tenant, payload)}`;
}

/** The tenant's name, if the text has the form of a token. */
export function tenantOfToken(token: string): string | undefined {
  return TOKEN.exec(token)?.[1];
}

/** Nothing, unless this tenant's signature is on the token. */
export function readToken(env: Env, tenant: TenantSnapshot, token: string): Claims | undefined {
  const [, , payload, signature] = TOKEN.exec(token) ?? [];
  if (!payload || !signature) return undefined;
  if (!timingSafeEqual(Buffer.from(signature), Buffer.from(sign(env, tenant, payload)))) return undefined;
  return JSON.parse(Buffer.from(payload, "base64url").toString());
}
