import type { Address } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { withTimeout } from "../../actor/time.ts";
import type { LaneLoad } from "../../api/tasks.ts";
import { limits } from "../../limits/index.ts";
import { acquire, type Claim, grant, readLane, release, stillHolding } from "./protocol.ts";

const leases = defineTables("leases", [
  `CREATE TABLE leases (holder TEXT PRIMARY KEY, runId TEXT NOT NULL, attempt INTEGER NOT NULL,
    untilMs INTEGER NOT NULL) WITHOUT ROWID`,
]);
/** Each root session has one place in a round, so a large tree cannot starve the others. */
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

function heldSlots(lane: ConfiguredActor): number {
  return lane.db.first<{ held: number }>(leases, "SELECT count(*) AS held FROM leases")?.held ?? 0;
}

function freeSlots(lane: ConfiguredActor): number {
  return (
    Math.min(lane.config.agents.defaults.subagents.maxConcurrent, lane.tenant.quotas.maxConcurrent) - heldSlots(lane)
  );
}

function lease(lane: ConfiguredActor, holder: Address, { runId, attempt }: Claim): void {
  const untilMs = lane.host.now() + limits.leaseMs;
  lane.db.run(leases, "INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?)", holder, runId, attempt, untilMs);
  lane.send(holder, grant, { runId, attempt, untilMs });
}

function grantFreeSlots(lane: ConfiguredActor): void {
  const { db } = lane;
  const next = "SELECT * FROM queue ORDER BY round, rowid LIMIT ?";
  for (const row of db.all<Lease & { round: number }>(queue, next, Math.max(0, freeSlots(lane)))) {
    db.run(queue, "DELETE FROM queue WHERE holder = ?", row.holder);
    db.set(currentRound, row.round);
    lease(lane, row.holder, row);
  }
  if (heldSlots(lane) > 0) lane.timers.setBy(review, lane.host.now() + limits.heartbeatMs);
  else lane.timers.clear(review);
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
    lane.db.run(leases, "DELETE FROM leases WHERE holder = ? AND untilMs = ?", holder, untilMs);
    grantFreeSlots(lane);
  });
}

export const laneHandlers: Handlers<ConfiguredActor> = [
  acquire.handle((lane: ConfiguredActor, claim, holder) => {
    const { db } = lane;
    const holds = db.first(leases, "SELECT 1 FROM leases WHERE holder = ?", holder);
    if (holds || (freeSlots(lane) > 0 && !db.first(queue, "SELECT 1 FROM queue LIMIT 1"))) lease(lane, holder, claim);
    else enqueue(lane, holder, claim, claim.root);
    grantFreeSlots(lane);
  }),

  // A holder's messages come in order, so this is always about its latest claim.
  release.handle((lane: ConfiguredActor, _claim, holder) => {
    lane.db.run(leases, "DELETE FROM leases WHERE holder = ?", holder);
    lane.db.run(queue, "DELETE FROM queue WHERE holder = ?", holder);
    grantFreeSlots(lane);
  }),

  review.handle((lane: ConfiguredActor) => {
    grantFreeSlots(lane);
    for (const expired of lane.db.all<Lease>(leases, "SELECT * FROM leases WHERE untilMs <= ?", lane.host.now())) {
      lane.db.afterCommit(() => void lane.background(() => reclaim(lane, expired)));
    }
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
  return { held, queued, limit: held + freeSlots(lane) };
}
