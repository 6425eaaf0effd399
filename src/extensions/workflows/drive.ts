import { sleep, untilAborted } from "../../actor/time.ts";
import { limits } from "../../limits/index.ts";
import { endRun, pauseRun, raiseEpoch, wakeRun } from "../../objects/session/lifecycle.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import type { Run } from "../../objects/session/state.ts";
import { countIn } from "../../objects/session/subagents/parent/records.ts";
import { knownTools } from "../../objects/session/tools/toolbox.ts";
import { act } from "../../objects/session/turn/act.ts";
import { commit, isCurrent } from "../../objects/session/turn/guard.ts";
import { cutWithMark } from "../../text/cut.ts";
import { canStartAgent, startAgents } from "./agents.ts";
import { queueItems, storeDefaultFiles } from "./batch.ts";
import { addToLog, progressOf } from "./progress.ts";
import { copyReusable } from "./reuse.ts";
import { feed, isLoaded, load, type ScriptEnd } from "./script/run.ts";
import { flowOf, orderOf } from "./state.ts";
import { openToolStep } from "./tool-calls.ts";
import { waitsForEvent } from "./waits.ts";

// A workflow's run is nearly always waiting. The transaction that stores a result also shows it to the script and
// starts the next agent. A turn is needed only for what takes time: loading the script, tools, and long backlogs.

function finish(session: Session, end: ScriptEnd): void {
  if ("error" in end)
    return endRun(session, { outcome: "error", error: cutWithMark(end.error, limits.taskFieldChars) });
  const unmade = flowOf(session).queues.tools.waiting + progressOf(session).queued;
  if (unmade > 0) addToLog(session, `The script returned before ${unmade} of its calls began, so they were not made.`);
  // Nobody is left to read what agents still at work would say, such as the losers of a race.
  if (countIn(session, "active") + progressOf(session).running > 0) raiseEpoch(session, "Its workflow has ended.");
  if (end.value !== undefined) session.updateRun({ extras: { ...(session.run as Run).extras, typed: end } });
  endRun(session, { outcome: "success" });
}

function hasUnseenResults(session: Session): boolean {
  const { seen, recorded } = flowOf(session);
  return orderOf(session).isBatch ? seen < 0 : seen < recorded;
}

/** Does a page of the work that needs no waiting. */
function work(session: Session): void {
  const { isBatch } = orderOf(session);
  const end = !isBatch && hasUnseenResults(session) && isLoaded(session) ? feed(session) : undefined;
  if (end) return finish(session, end);
  startAgents(session);
  const { seen, recorded, calls } = flowOf(session);
  const { succeeded, failed } = progressOf(session);
  if (isBatch && seen >= 0 && recorded === calls) finish(session, { value: { succeeded, failed } });
}

function needsTurn(session: Session): boolean {
  const hasToolCalls = flowOf(session).queues.tools.waiting > 0 && !session.run?.open;
  return hasUnseenResults(session) || hasToolCalls || canStartAgent(session);
}

function awaited(session: Session): string {
  const { queued, running } = progressOf(session);
  return queued + running > 0 ? "agents" : waitsForEvent(session) ? "event" : "sleep";
}

/** The wait ends a turn, as a model's wait for its children does, so a turn's time limit starts again. */
function wait(session: Session): void {
  pauseRun(session, awaited(session));
  if (session.run) session.updateRun({ clock: { ...session.run.clock, turnMs: 0 } });
}

/** Goes on from what has just been recorded. Call it in that transaction. */
export function proceed(session: Session): void {
  if (!session.run?.task) return;
  const { suspended } = session.tenant;
  if (!suspended) work(session);
  const { phase, open } = session.run ?? {};
  if (phase?.state !== "waiting" || (suspended && phase.on === "suspension")) return;
  if (suspended || phase.on === "suspension" || needsTurn(session)) wakeRun(session);
  else if (!open && phase.on !== awaited(session)) pauseRun(session, awaited(session));
}

/** A step of tool calls can start to wait, as for an approval, after some of its calls have had their results. */
export function isPausedTooEarly(session: Session): boolean {
  const phase = session.run?.phase;
  return phase?.state === "waiting" && phase.on !== "suspension" && needsTurn(session);
}

function step(session: Session): void {
  if (orderOf(session).isBatch && flowOf(session).seen < 0) queueItems(session);
  work(session);
  if (!session.run) return;
  session.updateRun({ recovery: undefined });
  if (!session.run.open) openToolStep(session);
  if (!session.run.open && !needsTurn(session)) wait(session);
}

export async function runTurn(session: Session, turn: Turn): Promise<void> {
  const { host } = session;
  if (!session.run?.task) throw new Error("A workflow takes no messages. Post an event to it, or rerun it.");
  while (isCurrent(session, turn)) {
    await session.prepare(session.tenant.suspended ? session.revision + 1 : 0);
    const { copiedThrough } = flowOf(session);
    if (session.tenant.suspended) {
      commit(session, turn, () => pauseRun(session, "suspension", host.now() + limits.suspensionCheckMs));
    } else if (copiedThrough !== undefined) {
      await copyReusable(session, turn, copiedThrough);
    } else {
      if (!orderOf(session).isBatch && hasUnseenResults(session) && !isLoaded(session)) await load(session, turn);
      if (orderOf(session).isBatch && flowOf(session).seen < 0) await storeDefaultFiles(session, turn);
      commit(session, turn, () => step(session));
      if (!isCurrent(session, turn)) return;
      if (session.run?.open)
        await act(session, turn, await untilAborted(turn.signal, knownTools(session, turn.signal)));
      // Other objects share this thread.
      if (isCurrent(session, turn)) await sleep(host, 0);
    }
  }
}
