import { defineCell } from "../../../../actor/db.ts";
import type { Handlers } from "../../../../actor/handlers.ts";
import { withTimeout } from "../../../../actor/time.ts";
import { limits } from "../../../../limits/index.ts";
import { acquire, type Claim, grant, release, SUBAGENT_LANE, stillHolding, takeSlot } from "../../../lane/protocol.ts";
import { admitRun } from "../../lifecycle.ts";
import type { Session } from "../../session.ts";
import type { Phase, Run, StoredSession } from "../../state.ts";

const leaseUntilMs = defineCell<number>("lease");

/** Only sub-agents that call a model queue for the lane. */
export function needsSlot({ role, actsFor }: Pick<StoredSession, "role" | "actsFor">): boolean {
  return role !== "main" && actsFor === undefined;
}

/** A run whose lease has run out must start no further step: its slot may be another's by now. */
export function leaseHasExpired(session: Session): boolean {
  return needsSlot(session.state) && (session.db.get(leaseUntilMs) ?? 0) <= session.host.now();
}

/** The end of a lease that has been granted, and is not stored yet. */
const offers = new WeakMap<Session, number | undefined>();
const OFFER_WAIT_MS = 2000;

/** Asks for a slot before the start is stored, so that one commit does for both. If it fails, the run queues. */
export async function askForSlot(session: Session, runId: string): Promise<void> {
  if (session.chain.isLong) return;
  const claim = { runId, attempt: 0, holder: session.self.address };
  offers.set(
    session,
    await withTimeout(session.host, OFFER_WAIT_MS, () => session.ask(SUBAGENT_LANE, takeSlot, claim)),
  );
}

export function acceptOfferedSlot(session: Session): void {
  session.db.set(leaseUntilMs, offers.get(session));
  offers.delete(session);
}

function request(session: Session, { id, attempt }: Run): void {
  session.send(SUBAGENT_LANE, acquire, { runId: id, attempt, root: session.state.ancestors[0] ?? session.key });
}

export function releaseLease(session: Session, { id, attempt }: Run): void {
  if (!needsSlot(session.state)) return;
  session.db.set(leaseUntilMs, undefined);
  session.send(SUBAGENT_LANE, release, { runId: id, attempt });
}

function wants({ run }: Session, { runId, attempt }: Claim): boolean {
  return run?.id === runId && run.attempt === attempt && run.phase.state !== "waiting";
}

/** A run asks for a slot when it queues, and gives it back when it starts to wait. */
export function updateLease(session: Session, run: Run, from: Phase | undefined): void {
  if (run.phase.state === "queued") request(session, run);
  else if (run.phase.state === "waiting" && from?.state !== "waiting") releaseLease(session, run);
}

export function renewLease(session: Session, run: Run): void {
  const untilMs = session.db.get(leaseUntilMs);
  if (untilMs !== undefined && untilMs - session.host.now() < limits.leaseMs * 0.6) request(session, run);
}

export const leaseHandlers: Handlers<Session> = [
  // A grant that is no longer wanted has been overtaken by a release or a newer request, which is on its way.
  grant.handle((session: Session, granted) => {
    if (!wants(session, granted)) return;
    const run = session.run as Run;
    if (granted.untilMs <= session.host.now()) return request(session, run);
    session.db.set(leaseUntilMs, granted.untilMs);
    if (run.phase.state === "queued") admitRun(session);
  }),

  // The claim needs no check: if the session is running or queued, it has already sent the lane its newest one.
  stillHolding.handle(({ run }: Session) => run !== undefined && run.phase.state !== "waiting"),
];
