import type { Actor } from "../../../actor/actor.ts";
import { defineCell } from "../../../actor/db.ts";

export interface GatewayState {
  /** A digest of the settings that the session was started with. */
  settings?: string;
  session?: { id: string; url: string; seq: number; botId: string };
  identifiedAtMs: number[];
  /** Attempts to connect since one last worked. */
  failures: number;
  error?: string;
  /** The error is final. */
  halted?: true;
}

const state = defineCell<GatewayState>("gateway");

export function stateOf(gateway: Actor): GatewayState {
  return gateway.db.get(state) ?? { identifiedAtMs: [], failures: 0 };
}

export function change(gateway: Actor, changes: Partial<GatewayState>): void {
  gateway.db.set(state, { ...stateOf(gateway), ...changes });
}
