import type { Address } from "../../../actor/address.ts";
import type { Call } from "../../../actor/handlers.ts";
import { Refusal } from "../../../refusal.ts";
import { pauseRun } from "../lifecycle.ts";
import type { Session, Turn } from "../session.ts";
import { commit } from "./guard.ts";

const RETRY_MS = 2000;

export function pauseForRetry(session: Session, turn: Turn): void {
  commit(session, turn, () => pauseRun(session, "retry", session.host.now() + RETRY_MS));
}

/** Reads from another object. If the call is lost, it gives nothing, and the run pauses and starts its turn again. */
export async function askOrPause<Args, Result>(
  session: Session,
  turn: Turn,
  address: Address,
  call: Call<Args, Result>,
  args: Args,
): Promise<Result | undefined> {
  try {
    return await session.ask(address, call, args, turn.signal);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    pauseForRetry(session, turn);
    return undefined;
  }
}
