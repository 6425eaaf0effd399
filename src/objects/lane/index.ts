import { loading } from "../../actor/actor.ts";
import { type Address, userOf } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { type Cell, defineCell, defineTables } from "../../actor/db.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { checking, registerWithTenant } from "../../actor/maintenance.ts";
import { seenFrom } from "../../actor/receive.ts";
import { withTimeout } from "../../actor/time.ts";
import type { LaneLoad } from "../../api/tasks.ts";
import { limits } from "../../limits/index.ts";
import { acquire, type Claim, grant, readLane, release, slowDown, stillHolding, takeSlot } from "./protocol.ts";
import { narrow, throttleOf, widen } from "./throttle.ts";

/** The first release kept leases here. They move to cells when the lane is loaded. */
const leases = defineTables("leases", [
  `CREATE TABLE leases (holder TEXT PRIMARY KEY, runId TEXT NOT NULL, attempt INTEGER NOT NULL,
    untilMs INTEGER NOT NULL) WITHOUT ROWID`,
]);
/** Each end user, and each other root session, has one place in a round, so a large tree cannot starve the others. */
const queue = defineTables("queue", [
  `CREATE TABLE queue (holder TEXT NOT NULL UNIQUE, runId TEXT NOT NULL, attempt INTEGER NOT NULL,
    root TEXT NOT NULL, round INTEGER NOT NULL)`,
  "CREATE INDEX queue_order ON queue (round)",
  "CREATE INDEX queue_root ON queue (root, round)",
]);
const currentRound = defineCell<number>("round");
/** Looks for expired leases, and for slots that a change of config has added. */
const review = defineTimer("lane.review");

interface Lease extends Claim {
  holder: Address;
  untilMs: number;
}

const LEASE = "lease/";
const leaseCell = (holder: string): Cell<Lease> => defineCell(LEASE + holder);
const heldCell = defineCell<number>("held");

function heldSlots(lane: ConfiguredActor): number {
  return lane.db.get(heldCell) ?? 0;
}

function setLease(lane: ConfiguredActor, holder: Address, lease: Lease | undefined): void {
  const change = Number(lease !== undefined) - Number(lane.db.get(leaseCell(holder)) !== undefined);
  lane.db.set(leaseCell(holder), lease);
  if (change !== 0) lane.db.set(heldCell, heldSlots(lane) + change);
}

function widthOf(lane: ConfiguredActor): number {
  const { config, tenant } = lane;
  const narrowed = Math.floor(throttleOf(lane)?.width ?? Infinity);
  return Math.min(config.agents.defaults.subagents.maxConcurrent, tenant.quotas.maxConcurrent, narrowed);
}

function pausedUntilMs(lane: ConfiguredActor): number | undefined {
  const untilMs = throttleOf(lane)?.pausedUntilMs ?? 0;
  return untilMs > lane.host.now() ? untilMs : undefined;
}

function freeSlots(lane: ConfiguredActor): number {
  return pausedUntilMs(lane) ? 0 : widthOf(lane) - heldSlots(lane);
}

/** Whether `holder` may have a slot without queueing. */
function admits(lane: ConfiguredActor, holder: Address): boolean {
  const { db } = lane;
  return (
    db.get(leaseCell(holder)) !== undefined || (freeSlots(lane) > 0 && !db.first(queue, "SELECT 1 FROM queue LIMIT 1"))
  );
}

function lease(lane: ConfiguredActor, holder: Address, { runId, attempt }: Claim): Claim & { untilMs: number } {
  const granted = { runId, attempt, untilMs: lane.host.now() + limits.leaseMs };
  setLease(lane, holder, { ...granted, holder });
  return granted;
}

/** Every change of the lane ends with this. */
function grantFreeSlots(lane: ConfiguredActor): void {
  const { db } = lane;
  registerWithTenant(lane);
  const next = "SELECT * FROM queue ORDER BY round, rowid LIMIT ?";
  for (const row of db.all<Lease & { round: number }>(queue, next, Math.max(0, freeSlots(lane)))) {
    db.run(queue, "DELETE FROM queue WHERE holder = ?", row.holder);
    db.set(currentRound, row.round);
    lane.send(row.holder, grant, lease(lane, row.holder, row));
  }
  if (heldSlots(lane) > 0) lane.timers.setBy(review, lane.host.now() + limits.heartbeatMs);
  else lane.timers.clear(review);
  const resumeAtMs = pausedUntilMs(lane);
  if (resumeAtMs) lane.timers.setBy(review, resumeAtMs);
}

function enqueue(lane: ConfiguredActor, holder: Address, { runId, attempt }: Claim, root: string): void {
  const { db } = lane;
  const last = db.first<{ round: number | null }>(queue, "SELECT max(round) AS round FROM queue WHERE root = ?", root);
  const round = Math.max(db.get(currentRound) ?? 0, last?.round ?? 0) + 1;
  const insert = `INSERT INTO queue VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (holder) DO UPDATE SET runId = excluded.runId, attempt = excluded.attempt`;
  db.run(queue, insert, holder, runId, attempt, root, round);
}

/** A holder that cannot be reached stops work when its lease expires, so its slot is safe to take one lease later. */
async function reclaim(lane: ConfiguredActor, { holder, runId, attempt, untilMs }: Lease): Promise<void> {
  const holds = await withTimeout(lane.host, limits.heartbeatMs, () =>
    lane.ask(holder, stillHolding, { runId, attempt }),
  ).catch(() => lane.host.now() < untilMs + limits.leaseMs);
  if (holds) return;
  lane.db.transact(() => {
    if (lane.db.get(leaseCell(holder))?.untilMs === untilMs) setLease(lane, holder, undefined);
    grantFreeSlots(lane);
  });
}

export const laneHandlers: Handlers<ConfiguredActor> = [
  // A call keeps no order with messages, so it counts only before the holder's first one.
  takeSlot.handle((lane: ConfiguredActor, { holder, ...claim }) =>
    lane.gather(() =>
      lane.db.transact(() => {
        const isFirst = seenFrom(lane, { tenant: lane.self.tenant, address: holder }).seq === 0;
        if (!isFirst || !admits(lane, holder)) return undefined;
        const { untilMs } = lease(lane, holder, claim);
        grantFreeSlots(lane);
        return untilMs;
      }),
    ),
  ),

  acquire.handle((lane: ConfiguredActor, claim, holder) => {
    if (admits(lane, holder)) lane.send(holder, grant, lease(lane, holder, claim));
    else enqueue(lane, holder, claim, userOf(holder) ? `user/${userOf(holder)?.id}` : claim.root);
    grantFreeSlots(lane);
  }),

  // A holder's messages come in order, so this is always about its latest claim.
  release.handle((lane: ConfiguredActor, _claim, holder) => {
    if (lane.db.get(leaseCell(holder))) widen(lane);
    setLease(lane, holder, undefined);
    lane.db.run(queue, "DELETE FROM queue WHERE holder = ?", holder);
    grantFreeSlots(lane);
  }),

  slowDown.handle((lane: ConfiguredActor, { retryAfterMs }, holder) => {
    const grantedAtMs = (lane.db.get(leaseCell(holder))?.untilMs ?? 0) - limits.leaseMs;
    narrow(lane, Math.max(1, heldSlots(lane)), grantedAtMs, retryAfterMs);
    setLease(lane, holder, undefined);
    grantFreeSlots(lane);
  }),

  review.handle((lane: ConfiguredActor) => {
    grantFreeSlots(lane);
    for (const holder of lane.db.keys(LEASE, "", Number.MAX_SAFE_INTEGER)) {
      const held = lane.db.get(leaseCell(holder));
      if (held && held.untilMs <= lane.host.now())
        lane.db.afterCommit(() => void lane.background(() => reclaim(lane, held)));
    }
  }),

  loading.handle((lane: ConfiguredActor) => {
    if (!lane.db.first(leases, "SELECT 1 FROM leases")) return;
    for (const held of lane.db.run<Lease>(leases, "DELETE FROM leases RETURNING *")) setLease(lane, held.holder, held);
  }),

  checking.handle((lane: ConfiguredActor, { busy }) => {
    const { held, queued } = laneLoad(lane);
    if (held + queued > 0) busy.push(`${held} slots held, ${queued} runs queued`);
  }),

  readLane.handle(laneLoad),
];

function laneLoad(lane: ConfiguredActor): LaneLoad {
  const held = heldSlots(lane);
  const queued = lane.db.first<{ queued: number }>(queue, "SELECT count(*) AS queued FROM queue")?.queued ?? 0;
  return { held, queued, limit: widthOf(lane), rateLimitedAt: throttleOf(lane)?.refusedAtMs };
}
