import type { StopReason } from "@agentclientprotocol/sdk";
import { backoffMs } from "../../actor/time.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { endRun, pauseRun } from "../../objects/session/lifecycle.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import { appendRuntimeNote, finishTurn } from "../../objects/session/turn/finish.ts";
import { commit, isCurrent } from "../../objects/session/turn/guard.ts";
import { Exchange, noteProgress } from "./exchange.ts";
import { acpLimits } from "./limits.ts";
import type { Link } from "./link.ts";
import { linkFor } from "./links.ts";
import { takePrompt } from "./prompt.ts";
import { whyNoHarness } from "./settings.ts";
import { Full, Unreachable } from "./socket.ts";
import { harnessState, updateHarness } from "./state.ts";

const INTERRUPTED =
  "You were interrupted to be given the message below. Take it into account, and go on with your task.";
const CANNOT_RESUME =
  "The harness cannot resume a session, so the task was not sent again. Part of it may have been done.";

const CUT_SHORT: Record<Exclude<StopReason, "end_turn">, string> = {
  max_tokens: "The harness stopped at its limit of tokens.",
  max_turn_requests: "The harness stopped at its limit of model requests.",
  refusal: "The harness refused the task.",
  cancelled: "The harness cancelled the task itself.",
};

const exchanges = new WeakMap<Session, Exchange>();

export function exchangeOf(session: Session): Exchange | undefined {
  return exchanges.get(session);
}

/** Stores what the harness has streamed of the prompt under way, and gives its answer so far. */
export function closeExchange(session: Session): string {
  const exchange = exchanges.get(session);
  exchanges.delete(session);
  return exchange?.close() ?? "";
}

/** Whether the config and the operator still let the harness work. If not, the run has been paused or ended. */
export function mayWork(session: Session): boolean {
  const { acp } = session.config;
  const { order, remote } = harnessState(session);
  const isPaused = !session.run?.task && !acp.dispatch.enabled;
  const error = isPaused
    ? "Messages to harnesses are paused (acp.dispatch.enabled)."
    : whyNoHarness(acp, order.harness, remote?.backend ?? order.backend);
  if (session.tenant.suspended) pauseRun(session, "suspension", session.host.now() + limits.suspensionCheckMs);
  else if (error) endRun(session, { outcome: "error", error });
  else return true;
  return false;
}

function isBeyondResuming(session: Session): boolean {
  const { unanswered, remote } = harnessState(session);
  return unanswered !== undefined && !remote?.isResumable;
}

async function converse(session: Session, turn: Turn, link: Link): Promise<void> {
  const prompt = commit(session, turn, () => takePrompt(session, link));
  const exchange = new Exchange(session, turn, link);
  exchanges.set(session, exchange);
  session.broadcast({ type: "step", runId: turn.runId, model: `acp/${harnessState(session).order.harness}` });
  if (session.run?.lastError) session.updateRun({ lastError: undefined });
  const stopReason = await link.prompt(prompt, exchange);
  commit(session, turn, () => {
    const text = closeExchange(session);
    updateHarness(session, { unanswered: undefined });
    noteProgress(session);
    if (stopReason === "end_turn") finishTurn(session, text, false);
    else if (stopReason === "cancelled" && exchange.isInterrupted) appendRuntimeNote(session, INTERRUPTED);
    else endRun(session, { outcome: "error", error: CUT_SHORT[stopReason] ?? "The harness stopped.", partial: true });
  });
}

function retryOrEnd(session: Session, failure: Unreachable): void {
  const { host } = session;
  const state = harnessState(session);
  const cause = hideSecrets(failure.message, session.tenant);
  const failures = state.failures + 1;
  session.updateRun({ lastError: cause });
  if (failure instanceof Full) return pauseRun(session, "harness", host.now() + acpLimits.harnessBusyMs);
  session.log("warn", "harness.unreachable", { failures });
  if (isBeyondResuming(session)) return endRun(session, { outcome: "error", error: `${cause} ${CANNOT_RESUME}` });
  if (failures >= (state.remote ? acpLimits.harnessReconnects : acpLimits.harnessConnects)) {
    return endRun(session, { outcome: "error", error: `${cause}\nCovey gave up after ${failures} attempts.` });
  }
  updateHarness(session, { failures });
  pauseRun(session, "retry", host.now() + backoffMs(host, failures, 1000));
}

/** Works on the run in the model loop's place. */
export async function driveHarness(session: Session, turn: Turn): Promise<void> {
  // If the cached tenant is suspended, read it afresh. Otherwise the run could pause after the suspension was lifted.
  await session.prepare(session.tenant.suspended ? session.revision + 1 : 0);
  if (!commit(session, turn, () => mayWork(session))) return;
  if (isBeyondResuming(session)) {
    throw new Error(`A restart or a suspension cut the connection to the harness. ${CANNOT_RESUME}`);
  }
  try {
    const link = await linkFor(session, turn);
    while (isCurrent(session, turn)) await converse(session, turn, link);
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    commit(session, turn, () => retryOrEnd(session, error));
  }
}
