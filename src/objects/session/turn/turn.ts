import { untilAborted } from "../../../actor/time.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { isGone, messageOf } from "../../../refusal.ts";
import { openDeferredFiles, unopenedFiles } from "../attachments.ts";
import { readInbox } from "../inbox.ts";
import { endRun, pauseRun, wakeRun } from "../lifecycle.ts";
import type { Session, Turn } from "../session.ts";
import type { Run } from "../state.ts";
import { copyFork, isForking } from "../subagents/child/fork.ts";
import { leaseHasExpired } from "../subagents/child/lease.ts";
import { knownTools } from "../tools/toolbox.ts";
import { act } from "./act.ts";
import { appendRuntimeNote } from "./finish.ts";
import { commit, isCurrent } from "./guard.ts";
import { loadPromptFiles } from "./prompt-files.ts";
import { think } from "./think.ts";
import { loadUserBudget } from "./user-budget.ts";

const RESUMED =
  "A restart interrupted you. Everything above was saved: go on from there, and do not repeat finished work.";

/** Whether another step may start. If not, the run has been paused, queued or ended. */
function mayStep(session: Session): boolean {
  const { steps, open } = session.run as Run;
  const { suspended, quotas } = session.tenant;
  if (suspended) pauseRun(session, "suspension", session.host.now() + limits.suspensionCheckMs);
  else if (leaseHasExpired(session)) wakeRun(session);
  else if (steps < quotas.runSteps || open) return true;
  else endRun(session, { outcome: "error", error: `The run has taken ${steps} steps, the operator's quota runSteps.` });
  return false;
}

function readNews(session: Session): void {
  const { recovery } = session.run as Run;
  if (recovery && !recovery.told) {
    appendRuntimeNote(session, RESUMED);
    session.updateRun({ recovery: { ...recovery, told: true } });
  }
  readInbox(session);
}

async function loadUser(session: Session, turn: Turn): Promise<boolean> {
  return (await loadUserBudget(session, turn)) && loadPromptFiles(session, turn);
}

async function loop(session: Session, turn: Turn): Promise<void> {
  while (isCurrent(session, turn)) {
    // If the cached tenant is suspended, read it afresh. Otherwise the run could pause after the suspension was lifted.
    await session.prepare(session.tenant.suspended ? session.revision + 1 : 0);
    const tools = await untilAborted(turn.signal, knownTools(session, turn.signal));
    if (session.user && !session.run?.open && !(await loadUser(session, turn))) return;
    if (!commit(session, turn, () => mayStep(session))) return;
    if (session.run?.open) {
      await act(session, turn, tools);
    } else {
      commit(session, turn, () => readNews(session));
      await think(session, turn, tools);
    }
  }
}

/** Works on the run, step by step, until it waits, ends or is taken away. */
export async function runTurn(session: Session, turn: Turn): Promise<void> {
  try {
    const { thread } = (session.run as Run).extras;
    if (isForking(session)) await untilAborted(turn.signal, copyFork(session, turn));
    const files = session.run?.task ? unopenedFiles(session) : [];
    if (files.length > 0) await untilAborted(turn.signal, openDeferredFiles(session, turn, files));
    if (thread && session.chat) await untilAborted(turn.signal, session.chat.threads.open(session, turn, thread));
    if (isCurrent(session, turn)) await (session.runtime?.runTurn(session, turn) ?? loop(session, turn));
  } catch (error) {
    if (!isCurrent(session, turn)) return;
    const cause = hideSecrets(messageOf(error), session.tenant);
    if (!isGone(error)) session.log("error", "turn.failed", { error: cause });
    commit(session, turn, () => endRun(session, { outcome: "error", error: cause }));
  }
}
