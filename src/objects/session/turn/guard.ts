import type { Session, Turn } from "../session.ts";

/** Unwinds a turn whose run has moved on without it. */
export class TurnOver extends Error {}

export function isCurrent({ run }: Session, turn: Turn): boolean {
  return !turn.signal.aborted && run?.id === turn.runId && run.attempt === turn.attempt;
}

/** Every write of a turn goes through here, so that one which was stopped meanwhile writes nothing. */
export function commit<T>(session: Session, turn: Turn, work: () => T): T {
  if (!isCurrent(session, turn)) throw new TurnOver();
  return session.db.transact(work);
}
