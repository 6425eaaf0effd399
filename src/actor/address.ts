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
}

export const TENANT: Address = "tenant:";
export const REGISTRY: Address = "registry:";

export function sessionAddress(sessionKey: string): Address {
  return `session:${sessionKey}`;
}

export function kindOf(address: Address): ObjectKind {
  return address.slice(0, address.indexOf(":")) as ObjectKind;
}

export function keyOf(address: Address): string {
  return address.slice(address.indexOf(":") + 1);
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
  return address === TENANT ? `v1/${siteOf(tenant)}/tenant` : `v1/${tenant}/${keyOf(address)}`;
}

const AGENT = "workspace:workspace:";
const SANDBOX = "workspace:sandbox:";

export function agentWorkspace(agentId: string): Address {
  return `${AGENT}${agentId}`;
}

export function sandboxWorkspace(sessionKey: string): Address {
  return `${SANDBOX}${sessionKey}`;
}

/** The workspace that a session's tools use. */
export function sessionWorkspace(session: { key: string; agentId: string; sandboxed: boolean }): Address {
  return session.sandboxed ? sandboxWorkspace(session.key) : agentWorkspace(session.agentId);
}

/** The agent that a workspace belongs to, unless it is a sandbox. */
export function agentOf(workspace: Address): string | undefined {
  return workspace.startsWith(AGENT) ? workspace.slice(AGENT.length) : undefined;
}

/** The key of the session that a workspace belongs to, if it is a sandbox. */
export function sandboxOwner(workspace: Address): string | undefined {
  return workspace.startsWith(SANDBOX) ? workspace.slice(SANDBOX.length) : undefined;
}
