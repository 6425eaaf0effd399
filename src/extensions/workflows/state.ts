import { pack, unpack } from "../../actor/chunks.ts";
import { defineCell } from "../../actor/db.ts";
import type { Usage } from "../../api/entries.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Order, Program } from "./protocol.ts";

/** One attempt at an agent's call. The call itself stays in the queue's table. */
export interface Ticket {
  call: number;
  failures: number;
  /** Of the earlier attempts. */
  usage?: Usage;
  /** Its budget was a part of what the workflow had left, which was split this many ways. */
  sharers?: number;
  /** It cannot spawn, and so has no results of others to pass on. */
  isLeaf?: boolean;
}

declare module "../../objects/session/subagents/protocol.ts" {
  interface ChildExtras {
    ticket?: Ticket;
  }
}

export type QueueName = "agents" | "tools";

/** Where a workflow stands. It is small, whatever the number of its agents. */
export interface Flow {
  /** The calls that have been made, which are numbered from 1; a digest of them; and their size. */
  calls: number;
  digest: number;
  chars: number;
  /** How many of them ask for an agent. */
  agents: number;
  /** The entries in the journal. */
  recorded: number;
  /** The last entry that the script has been given. Its start counts as entry 0, and before that this is -1. */
  seen: number;
  /** For each queue, the last call that was taken from it, and how many wait. */
  queues: Record<QueueName, { taken: number; waiting: number }>;
  /** Attempts that go ahead of the queue. */
  again: Ticket[];
  /** How many agents may share the budget, once a wider split has proved too thin. */
  sharers?: number;
  /** Agents in a row for which even all of the budget was too little. */
  starved?: number;
  /** The end user's daily budget was found spent, on this day and under this revision of the config. */
  userCap?: { error: string; day: string; revision: number };
  /** Since when it has had agents to run without a break, and how many of those have ended. */
  pace: { sinceMs: number; ended: number };
  /** The session of the latest leaf to end. */
  lastLeaf?: string;
  seed: number;
  /** In a rerun, how far the earlier results have been copied. It is gone once they all are. */
  copiedThrough?: number;
}

interface StoredOrder extends Order {
  isBatch: boolean;
  /** Packed. */
  program: string;
  startedAtMs: number;
}

export const orderCell = defineCell<StoredOrder>("workflow.order");
const flowCell = defineCell<Flow>("workflow");

export function isWorkflow(session: Session): boolean {
  return session.db.get(flowCell) !== undefined;
}

export function orderOf(session: Session): StoredOrder {
  return session.db.get(orderCell) as StoredOrder;
}

export function programOf(session: Session): Program {
  return JSON.parse(unpack(session.db, orderOf(session).program));
}

export function flowOf(session: Session): Flow {
  return session.db.get(flowCell) as Flow;
}

export function updateFlow(session: Session, patch: Partial<Flow>): void {
  session.db.set(flowCell, { ...flowOf(session), ...patch });
}

export function storeOrder({ db, host }: Session, order: Order, program: Program): void {
  const startedAtMs = host.now();
  db.set(orderCell, { ...order, isBatch: "items" in program, program: pack(db, JSON.stringify(program)), startedAtMs });
  const empty = { taken: 0, waiting: 0 };
  db.set(flowCell, {
    calls: 0,
    digest: 0,
    chars: 0,
    agents: 0,
    recorded: 0,
    seen: -1,
    queues: { agents: empty, tools: empty },
    again: [],
    pace: { sinceMs: startedAtMs, ended: 0 },
    seed: Math.floor(host.random() * 2 ** 32),
    copiedThrough: order.rerunOf === undefined ? undefined : 0,
  });
}
