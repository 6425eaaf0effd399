import { type Address, forUser, TENANT, type User } from "../actor/address.ts";
import { ask } from "../actor/ask.ts";
import { USER_HEADER, userIdSchema } from "../api/users.ts";
import { readUserStatus, type UserStatus } from "../objects/tenant/users.ts";
import { Refusal } from "../refusal.ts";
import type { AppContext } from "./context.ts";

const DAY_MS = 86_400_000;

/** Who may act for a user on a route: a tenant's key with the header, or also the user's own token. */
export type UserAccess = "header" | "token";

/** It is never cached, so an erasure and a spent budget hold for the very next request. */
function statusOf(c: AppContext, id: string, counts: boolean): Promise<UserStatus> {
  return ask(c.var.network, { tenant: c.var.tenant.uid, address: TENANT }, readUserStatus, { id, counts });
}

export async function findUser(c: AppContext, id: string): Promise<User> {
  return c.var.user?.id === id ? c.var.user : (await statusOf(c, id, false)).user;
}

/** The address of the session or workspace behind a record, which a key without the header may find for any user. */
export async function addressFor(c: AppContext, user: string | undefined, address: Address): Promise<Address> {
  return user === undefined ? address : forUser(address, await findUser(c, user));
}

export function userInHeader(c: AppContext): string | undefined {
  const named = c.req.header(USER_HEADER);
  // An empty header is refused too. To take it for none would show an app's mistake everyone's data.
  const { error } = userIdSchema.optional().safeParse(named);
  if (error) throw new Refusal(400, "invalid_request", `${USER_HEADER}: ${error.issues[0]?.message}.`);
  return named;
}

function refusalOf(c: AppContext, { capped, waitMs }: UserStatus): Refusal | undefined {
  if (capped) return new Refusal(429, "over_quota", capped, (DAY_MS - (c.var.network.now() % DAY_MS)) / 1000);
  if (waitMs === 0) return undefined;
  const rate = c.var.tenant.config.users?.requestsPerMinute;
  return new Refusal(429, "rate_limited", `This user is over the limit of ${rate} requests a minute.`, waitMs / 1000);
}

/** From here on the request acts for this user. */
export async function actForUser(c: AppContext, id: string): Promise<User> {
  const status = await statusOf(c, id, c.req.method === "POST");
  c.set("user", status.user);
  c.set("userRefusal", refusalOf(c, status));
  return status.user;
}

/** For a route that names a user in its path, which the header must not contradict. */
export function assertSameUser(c: AppContext, id: string): void {
  if ((c.var.user?.id ?? id) !== id)
    throw new Refusal(403, "forbidden", `${USER_HEADER} names another user than the path.`);
}

export function notForTokens(what: string): Refusal {
  return new Refusal(403, "forbidden", `A user's token cannot ${what}. The app's server can, with a key.`);
}

/** The list is of what a token may send, so that a field that is added later is closed to it. */
export function assertTokenFields(c: AppContext, body: object, allowed: readonly string[]): void {
  if (!c.var.token) return;
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value != null);
  const [name] = Object.entries(body).find(([it, value]) => isSet(value) && !allowed.includes(it)) ?? [];
  if (name !== undefined) throw notForTokens(`set \`${name.slice(0, 64)}\``);
}

export function assertTokenAgent(c: AppContext, agentId: string | undefined): void {
  const only = c.var.token?.agentId;
  if (only !== undefined && agentId !== only)
    throw new Refusal(403, "forbidden", `This token is for the agent "${only}".`);
}
