import type { Jurisdiction } from "../api/tenants.ts";

export type ObjectKind = "session" | "lane" | "tenant" | "registry" | "workspace" | "gateway";

/** Names an object within a tenant. It cannot name another tenant's. */
export type Address = `${ObjectKind}:${string}`;

export interface Target {
  /**
   * The tenant's internal id: `<name>.<random>`, or `<name>@<jurisdiction>.<random>`.
   * The part before the dot, its site, reaches only the `Tenant` object.
   */
  tenant: string;
  address: Address;
  /** The user for whom a call is made: `null` from an object that has none, and absent from a tenant's own key. */
  user?: User | null;
  /** When an object made the call. */
  askedAtMs?: number;
}

/** An end user of a tenant. Erasing a user raises the generation, so the same id then names new objects. */
export interface User {
  id: string;
  generation: number;
}

/** Whose records a call may see: a user's, those of no user (`null`), or everyone's (`undefined`). */
export type Whose = string | null | undefined;

export function isOf(whose: Whose, user: string | undefined): boolean {
  return whose === undefined || whose === (user ?? null);
}

export const TENANT: Address = "tenant:";
export const REGISTRY: Address = "registry:";

export function sessionAddress(sessionKey: string): Address {
  return `session:${sessionKey}`;
}

export function kindOf(address: Address): ObjectKind {
  return address.slice(0, address.indexOf(":")) as ObjectKind;
}

/** No session key and no name of a workspace starts like this. */
const USER_PREFIX = /^user\/([^/]+)\/(\d+)\//;

function nameOf(address: Address): string {
  return address.slice(address.indexOf(":") + 1);
}

/** The object's key, which is the same whatever user it belongs to. */
export function keyOf(address: Address): string {
  return nameOf(address).replace(USER_PREFIX, "");
}

export function userPrefix({ id, generation }: User): string {
  return `user/${encodeURIComponent(id)}/${generation}/`;
}

export function userOf(address: Address): User | undefined {
  const [, id, generation] = USER_PREFIX.exec(nameOf(address)) ?? [];
  return id === undefined ? undefined : { id: decodeURIComponent(id), generation: Number(generation) };
}

/**
 * The user's own session or workspace of that key, whichever user the address named before. All other objects serve the
 * whole tenant.
 */
export function forUser(address: Address, user: User | undefined): Address {
  const kind = kindOf(address);
  return user && (kind === "session" || kind === "workspace")
    ? `${kind}:${userPrefix(user)}${keyOf(address)}`
    : address;
}

export function tenantName(tenant: string): string {
  return tenant.split(/[.@]/, 1)[0] as string;
}

export function siteOf(tenant: string): string {
  return tenant.split(".", 1)[0] as string;
}

export function siteIn(name: string, jurisdiction: Jurisdiction | undefined): string {
  return jurisdiction ? `${name}@${jurisdiction}` : name;
}

/** Every address holds it, so no object of the tenant can be reached, or made, outside it. */
export function jurisdictionOf(tenant: string): Jurisdiction | undefined {
  return siteOf(tenant).split("@")[1] as Jurisdiction | undefined;
}

/** A key holds only its tenant's name, so the `Tenant` object, which knows the internal id, is found by that. */
export function objectName({ tenant, address }: Target): string {
  if (address === REGISTRY) return "v1/registry";
  return address === TENANT ? `v1/${siteOf(tenant)}/tenant` : `v1/${tenant}/${nameOf(address)}`;
}

export const RUNNER_PREFIX = "gateway:runner:";

/** The object that holds a runner's connection. */
export function runnerAddress(name: string): Address {
  return `${RUNNER_PREFIX}${name}`;
}

const AGENT = "workspace:";
const SANDBOX = "sandbox:";

export function agentWorkspace(agentId: string): Address {
  return `workspace:${AGENT}${agentId}`;
}

export function sandboxWorkspace(sessionKey: string): Address {
  return `workspace:${SANDBOX}${sessionKey}`;
}

/** The workspace that a session's tools use. */
export function sessionWorkspace(session: { key: string; agentId: string; sandboxed: boolean }): Address {
  return session.sandboxed ? sandboxWorkspace(session.key) : agentWorkspace(session.agentId);
}

function keyAfter(prefix: string, workspace: Address): string | undefined {
  const key = keyOf(workspace);
  return kindOf(workspace) === "workspace" && key.startsWith(prefix) ? key.slice(prefix.length) : undefined;
}

/** The agent that a workspace belongs to, unless it is a sandbox. */
export function agentOf(workspace: Address): string | undefined {
  return keyAfter(AGENT, workspace);
}

/** The key of the session that a workspace belongs to, if it is a sandbox. */
export function sandboxOwner(workspace: Address): string | undefined {
  return keyAfter(SANDBOX, workspace);
}
