import type { Address } from "../../actor/address.ts";
import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { LaneLoad } from "../../api/tasks.ts";

export const SUBAGENT_LANE: Address = "lane:lane:subagent";

export interface Claim {
  runId: string;
  attempt: number;
}

/** A new child's short way to a free slot: it gives the lease's end, or nothing if the child must queue. */
export const takeSlot = defineCall<Claim & { holder: Address }, number | undefined>("lane.take");
/** Asks for a slot. From a session that holds one, it renews the lease. */
export const acquire = defineMessage<Claim & { root: string }>("lane.acquire");
export const grant = defineMessage<Claim & { untilMs: number }>("lane.grant");
/** Gives the slot back, or leaves the queue. */
export const release = defineMessage<Claim>("lane.release");
/** Gives the slot back, because the holder's provider has answered 429. */
export const slowDown = defineMessage<{ retryAfterMs?: number }>("lane.slowDown");
/** Whether the holder of an expired lease still wants it. */
export const stillHolding = defineCall<Claim, boolean>("lane.holding");

export const readLane = defineCall<void, LaneLoad>("lane.read");
