import { OPERATOR } from "../api/audit.ts";
import type { Scope } from "../api/credentials.ts";
import { covers, hashKey, tenantOfKey } from "../objects/tenant/keys.ts";
import { Refusal } from "../refusal.ts";
import { auditRequest, findAccess } from "./access.ts";
import { type AppContext, logRequest } from "./context.ts";
import { readToken, tenantOfToken } from "./tokens.ts";
import { actForUser, notForTokens, type UserAccess, userInHeader } from "./users.ts";

/** How old the known keys may be when one is not among them: it may have been made through another isolate. */
const UNKNOWN_KEY_MS = 250;

function bearerOf(c: AppContext): string {
  const key = /^Bearer +(.+)$/is.exec(c.req.header("authorization") ?? "")?.[1];
  if (!key) throw new Refusal(401, "unauthorized", "Send a key in the header `Authorization: Bearer <key>`.");
  return key;
}

/** Comparing hashes gives away nothing of the key by its timing. */
function isOperators(c: AppContext, key: string): boolean {
  return hashKey(key) === hashKey(c.env.COVEY_ADMIN_KEY ?? "");
}

export function authenticateOperator(c: AppContext): void {
  if (!isOperators(c, bearerOf(c))) {
    throw new Refusal(401, "unauthorized", "This route needs the operator's key, COVEY_ADMIN_KEY.");
  }
  c.set("key", { id: OPERATOR, scope: "admin" });
}

export function authenticateScraper(c: AppContext): void {
  const [key, { COVEY_METRICS_KEY }] = [bearerOf(c), c.env];
  if (isOperators(c, key) || (COVEY_METRICS_KEY && hashKey(key) === hashKey(COVEY_METRICS_KEY))) return;
  throw new Refusal(401, "unauthorized", "This route needs COVEY_METRICS_KEY, or the operator's key.");
}

async function actForTenant(c: AppContext, name: string): Promise<void> {
  const access = await findAccess(c, name);
  if (!access) throw new Refusal(404, "not_found", "The header x-covey-tenant names no tenant.");
  c.set("tenant", access.snapshot);
  c.set("key", { id: OPERATOR, scope: "admin" });
  logRequest(c, "info", "operator.acted");
  const isRead = ["GET", "HEAD"].includes(c.req.method);
  await auditRequest(c, {
    action: isRead ? "operator.read" : "operator.asked",
    target: `${c.req.method} ${c.req.path}`,
  });
}

async function enterByKey(c: AppContext, key: string): Promise<boolean> {
  const name = tenantOfKey(key) ?? (c.env.COVEY_DEV === "true" ? "default" : undefined);
  if (!name) return false;
  const hash = hashKey(key);
  let access = await findAccess(c, name);
  if (access && !access.keys[hash]) access = await findAccess(c, name, UNKNOWN_KEY_MS);
  const known = access?.keys[hash];
  if (!access || !known) return false;
  c.set("tenant", access.snapshot);
  c.set("key", known);
  return true;
}

async function admitKey(c: AppContext, key: string, needed: Scope): Promise<void> {
  const named = c.req.header("x-covey-tenant");
  if (named !== undefined && isOperators(c, key)) return actForTenant(c, named);
  if (!(await enterByKey(c, key))) {
    const message = isOperators(c, key)
      ? "The operator's key needs the header x-covey-tenant to say which tenant it acts for."
      : "This key is not known. It may be mistyped or revoked.";
    throw new Refusal(401, "unauthorized", message);
  }
  if (named !== undefined && named !== c.var.tenant.id) {
    throw new Refusal(403, "forbidden", "Only the operator's key can act for another tenant.");
  }
  const { scope } = c.var.key;
  if (!covers(scope, needed)) {
    throw new Refusal(403, "insufficient_scope", `This route needs the scope ${needed}, and the key has ${scope}.`);
  }
}

function tokenEnded(why: string): Refusal {
  return new Refusal(401, "unauthorized", `This token ${why}. Get a new one from the app's server.`);
}

async function admitToken(c: AppContext, token: string, name: string, users: UserAccess | undefined): Promise<void> {
  let tenant = (await findAccess(c, name))?.snapshot;
  const claims = tenant && readToken(c.env, tenant, token);
  if (!claims) throw tokenEnded("is not known");
  const { user, keyId, agentId, expiresAtMs } = claims;
  const hasKey = (): boolean => keyId === OPERATOR || tenant?.keyIds.includes(keyId) === true;
  if (!hasKey()) tenant = (await findAccess(c, name, UNKNOWN_KEY_MS))?.snapshot;
  if (!tenant || !hasKey()) throw tokenEnded("was made by a key that has been revoked");
  c.set("tenant", tenant);
  if (expiresAtMs <= c.var.network.now()) throw tokenEnded("has expired");
  if ((await actForUser(c, user.id)).generation !== user.generation) throw tokenEnded("ended when its user was erased");
  if (users !== "token") throw notForTokens("use this route");
  if ((userInHeader(c) ?? user.id) !== user.id || (c.req.header("x-covey-tenant") ?? name) !== name)
    throw notForTokens("act for anyone else");
  c.set("key", { id: keyId, scope: "write" });
  c.set("token", { agentId, expiresAtMs });
}

/** A route is closed to end users unless it says otherwise in `users`, so one that forgets them shows them nothing. */
export async function authenticate(c: AppContext, needed: Scope, users?: UserAccess): Promise<void> {
  const bearer = bearerOf(c);
  const tokensTenant = tenantOfToken(bearer);
  if (tokensTenant) return admitToken(c, bearer, tokensTenant, users);
  await admitKey(c, bearer, needed);
  const user = userInHeader(c);
  if (user === undefined) return;
  if (!users) throw new Refusal(403, "forbidden", "This route is about the whole tenant. Leave out x-covey-user.");
  await actForUser(c, user);
}
