import type { Actor } from "../../../actor/actor.ts";
import { defineCell } from "../../../actor/db.ts";
import { Refusal } from "../../../refusal.ts";
import { type About, type Caller, HUB_PREFIX } from "../protocol.ts";
import type { Signal } from "../wire.ts";

interface HubState {
  runner?: Caller & About & { connectedAt: number };
  lastOrder: number;
  lastReport: number;
  /** Silence is counted in checks and not in time, so that the service's own downtime is not held against a runner. */
  checks: number;
  heardAtCheck: number;
  /** The latest ones, which a Worker's cache may still take for good. */
  revokedKeys: string[];
  /** What the tenant was last told that the hub stores. */
  reportedBytes?: number;
}

const stateCell = defineCell<HubState>("runner");

export function stateOf(hub: Actor): HubState {
  return hub.db.get(stateCell) ?? { lastOrder: 0, lastReport: 0, checks: 0, heardAtCheck: 0, revokedKeys: [] };
}

export function change(hub: Actor, patch: Partial<HubState>): void {
  hub.db.set(stateCell, { ...stateOf(hub), ...patch });
}

export function nameOf(hub: Actor): string {
  return hub.self.address.slice(HUB_PREFIX.length);
}

export function assertNotRevoked(hub: Actor, keyId: string): void {
  if (stateOf(hub).revokedKeys.includes(keyId)) throw new Refusal(401, "unauthorized", "This key has been revoked.");
}

export function assertCurrent(hub: Actor, { keyId, instance }: Caller): void {
  assertNotRevoked(hub, keyId);
  const { runner } = stateOf(hub);
  if (runner?.instance === instance && runner.keyId === keyId) return;
  throw new Refusal(409, "replaced", `Another runner has connected as ${nameOf(hub)}.`);
}

export function openSockets(hub: Actor): WebSocket[] {
  return hub.host.sockets().filter((socket) => socket.readyState === WebSocket.OPEN);
}

/** Tells the runner, once the open transaction has committed. It may be lost. */
export function signal(hub: Actor, message: Signal): void {
  hub.db.afterCommit(() => {
    for (const socket of openSockets(hub)) socket.send(JSON.stringify(message));
  });
}
