// The `Tenant` object's own copies of what is erased.
import type { Actor } from "../../actor/actor.ts";
import {
  type Address,
  forUser,
  keyOf,
  kindOf,
  sandboxWorkspace,
  sessionAddress,
  type User,
  userOf,
  userPrefix,
} from "../../actor/address.ts";
import { seenFrom, sendersWith } from "../../actor/receive.ts";
import { forgetSetAside } from "../../actor/set-aside.ts";
import { limits } from "../../limits/index.ts";
import { isSpawnKey } from "../../objects/session/keys.ts";
import { forgetApprovals } from "../../objects/tenant/approvals.ts";
import { sessionErased, tasksErased, userErased, workspaceErased } from "../../objects/tenant/hooks.ts";
import { reportSoon } from "../../objects/tenant/report.ts";
import {
  findSessions,
  forgetSession,
  forgetSessionIds,
  forgetSessionsOfUser,
  listedKey,
} from "../../objects/tenant/session-directory.ts";
import { recordStoredBytes } from "../../objects/tenant/stored-bytes.ts";
import { findTasks, forgetTasks, forgetTasksOf, forgetTasksOfUser } from "../../objects/tenant/task-directory.ts";

const whoseIs = (address: Address): string | null => userOf(address)?.id ?? null;

function ownTasks(tenant: Actor, address: Address): { runId: string; requesterSessionKey: string }[] {
  return findTasks(tenant, { sessionKey: keyOf(address), limit: limits.pageRows }, whoseIs(address)).data;
}

export function requesterOf(tenant: Actor, address: Address): string | undefined {
  return ownTasks(tenant, address)[0]?.requesterSessionKey;
}

/** The listed sessions of a session's tree. */
export function listedBelow(tenant: Actor, address: Address): Address[] {
  const filter = { within: { tree: keyOf(address) }, includeArchived: true, limit: limits.pageRows };
  const addresses: Address[] = [];
  let after: string | undefined;
  do {
    const { data, next } = findSessions(tenant, { ...filter, after }, whoseIs(address));
    addresses.push(...data.map(({ key }) => forUser(sessionAddress(key), userOf(address))));
    after = next ?? undefined;
  } while (after);
  return addresses;
}

/** The session's sandbox, if that has stored something. It may be from a config that has been replaced since. */
export function sandboxOf(tenant: Actor, session: Address): Address[] {
  const address = forUser(sandboxWorkspace(keyOf(session)), userOf(session));
  return seenFrom(tenant, { tenant: tenant.self.tenant, address }).seq > 0 ? [address] : [];
}

/** The user's sessions and workspaces that have sent the tenant something. */
export function objectsOf(tenant: Actor, user: User): Address[] {
  return ["session:", "workspace:"].flatMap((kind) => sendersWith(tenant, kind + userPrefix(user)));
}

export function forgetRecords(tenant: Actor, holder: Address, runIds: string[]): void {
  if (runIds.length === 0) return;
  forgetTasks(tenant, runIds);
  tenant.emit(tasksErased, { runIds, user: userOf(holder)?.id });
  reportSoon(tenant);
}

export function forgetObject(tenant: Actor, address: Address): void {
  recordStoredBytes(tenant, address, 0);
  forgetSetAside(tenant, (json) => json.endsWith(`${JSON.stringify(address)}]`));
  reportSoon(tenant);
  if (kindOf(address) === "workspace") return void tenant.emit(workspaceErased, { address });
  const [key, user] = [keyOf(address), userOf(address)?.id];
  forgetSession(tenant, listedKey(user, key));
  // This reads every id, which is too slow for each of many sub-agents. Their keys are not used again.
  if (!isSpawnKey(key)) forgetSessionIds(tenant, listedKey(user, key));
  forgetTasksOf(tenant, listedKey(user, key));
  const runIds = ownTasks(tenant, address).map(({ runId }) => runId);
  forgetRecords(tenant, address, runIds);
  forgetApprovals(tenant, user, key);
  tenant.emit(sessionErased, { key, user });
}

export function forgetUser(tenant: Actor, user: string, objects: Address[]): void {
  for (const address of objects) recordStoredBytes(tenant, address, 0);
  forgetSetAside(tenant, (json) => objects.some((address) => json.endsWith(`${JSON.stringify(address)}]`)));
  forgetSessionsOfUser(tenant, user);
  forgetTasksOfUser(tenant, user);
  forgetApprovals(tenant, user);
  tenant.emit(userErased, { user });
  reportSoon(tenant);
}
