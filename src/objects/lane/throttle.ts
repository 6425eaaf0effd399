import type { Actor } from "../../actor/actor.ts";
import { defineCell } from "../../actor/db.ts";
import { limits } from "../../limits/index.ts";

// A provider's rate limit is shared by all of a tenant's runs, so they must slow down together. As in TCP, a refusal
// halves the lane's width, and each round of runs that gets through adds one.

interface Throttle {
  width: number;
  /** No slot is given out before this. */
  pausedUntilMs: number;
  halvedAtMs: number;
  refusedAtMs: number;
}

const throttleCell = defineCell<Throttle>("throttle");

/** Nothing, once there has been no refusal for a while. */
export function throttleOf({ db, host }: Actor): Throttle | undefined {
  const throttle = db.get(throttleCell);
  const endsAtMs = throttle ? Math.max(throttle.refusedAtMs, throttle.pausedUntilMs) + limits.slowDownMs : 0;
  return host.now() < endsAtMs ? throttle : undefined;
}

/** `grantedAtMs` is when the refused run got its slot, and `held` counts that slot too. */
export function narrow(lane: Actor, held: number, grantedAtMs: number, retryAfterMs = 0): void {
  const nowMs = lane.host.now();
  const before = throttleOf(lane) ?? { width: held, pausedUntilMs: 0, halvedAtMs: 0 };
  // Runs that were at work at the last halving are refused for the same crowd, which has been dealt with.
  const isNews = grantedAtMs > before.halvedAtMs;
  lane.db.set(throttleCell, {
    width: isNews ? Math.max(1, Math.min(before.width, held) / 2) : before.width,
    halvedAtMs: isNews ? nowMs : before.halvedAtMs,
    pausedUntilMs: Math.max(before.pausedUntilMs, nowMs + Math.min(retryAfterMs, limits.slowDownMs)),
    refusedAtMs: nowMs,
  });
}

export function widen(lane: Actor): void {
  const throttle = throttleOf(lane);
  lane.db.set(throttleCell, throttle && { ...throttle, width: throttle.width + 1 / throttle.width });
}
