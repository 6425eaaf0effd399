import { TENANT } from "../../../actor/address.ts";
import { defineMemory } from "../../../actor/memory.ts";
import { readUserStatus } from "../../tenant/users.ts";
import type { Session, Turn } from "../session.ts";
import { askOrPause } from "./ask-or-pause.ts";

const memory = defineMemory((): { capped?: string } => ({}));

/** Learns whether the user's budget is spent, before a model call. False if the run has paused to try again. */
export async function loadUserBudget(session: Session, turn: Turn): Promise<boolean> {
  const { user, config } = session;
  if (!user || !config.users?.dailyBudget) return true;
  const status = await askOrPause(session, turn, TENANT, readUserStatus, { id: user.id, counts: false });
  memory(session).capped = status?.capped;
  return status !== undefined;
}

export function userBudgetSpent(session: Session): string | undefined {
  return session.config.users?.dailyBudget && memory(session).capped;
}
