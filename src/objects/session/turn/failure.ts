import { backoffMs } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";
import type { ModelFailure } from "../../../models/types.ts";
import { SUBAGENT_LANE, slowDown } from "../../lane/protocol.ts";
import { endRun, pauseRun } from "../lifecycle.ts";
import { sessionModels } from "../models.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { needsSlot } from "../subagents/child/lease.ts";
import { pauseForUnanswered } from "../subagents/parent/answering.ts";

/** Keeps a provider that always answers `retry-after: 0` from being asked without a pause. */
const LEAST_BACKOFF_MS = 50;
const CONTEXT_ERRORS = 4;
/** After a context error the provider's window is taken to be this share of what was sent. */
const SHRINK = 0.6;

/** A sub-agent's 429 is the crowd's doing, so it slows the lane and costs no attempt. False once that has not helped. */
function waitOutRateLimit(session: Session, { message, retryAfterMs }: ModelFailure): boolean {
  const { host } = session;
  const { sinceMs = host.now(), count = 0 } = session.run?.limited ?? {};
  const waitMs = Math.max(
    retryAfterMs ?? 0,
    backoffMs(
      host,
      count + 1,
      retryAfterMs === undefined ? limits.modelBackoffMs : LEAST_BACKOFF_MS,
      limits.slowDownMs,
    ),
  );
  const isPatient = host.now() - sinceMs < limits.rateLimitPatienceMs && waitMs <= limits.modelRetryAfterMs;
  if (!needsSlot(session.state) || !isPatient) return false;
  session.updateRun({ lastError: message, limited: { sinceMs, count: count + 1 } });
  session.send(SUBAGENT_LANE, slowDown, { retryAfterMs });
  pauseRun(session, "retry", host.now() + waitMs);
  return true;
}

/** Chooses what follows a failed model call: a shorter prompt, a pause, the next model, or the end of the run. */
export function handleFailure(session: Session, failure: ModelFailure, sentTokens: number): void {
  const { host } = session;
  const trying = (session.run as Run).trying ?? { index: 0, failures: 0 };
  const { index, contextErrors = 0 } = trying;
  const failures = trying.failures + 1;
  const lastError = failure.message;
  const hasFallback = index + 1 < sessionModels(session).length;
  session.log("warn", "model.failed", { kind: failure.kind, model: sessionModels(session)[index], failures });

  if (failure.kind === "context" && contextErrors < CONTEXT_ERRORS) {
    const contextTokens = Math.floor(sentTokens * SHRINK);
    session.updateRun({ lastError, trying: { ...trying, contextTokens, contextErrors: contextErrors + 1 } });
    return;
  }
  if (failure.isRateLimit && !hasFallback && waitOutRateLimit(session, failure)) return;
  const waitMs = failure.retryAfterMs ?? backoffMs(host, failures, limits.modelBackoffMs);
  const attempts = hasFallback ? limits.modelAttemptsBeforeFallback : limits.modelAttempts;
  if (failure.kind === "retryable" && failures < attempts && waitMs <= limits.modelRetryAfterMs) {
    session.updateRun({ lastError, trying: { ...trying, failures } });
    pauseRun(session, "retry", host.now() + waitMs);
    return;
  }
  session.updateRun({ lastError, trying: hasFallback ? { index: index + 1, failures: 0 } : undefined });
  if (hasFallback) return;
  const pauseMs = pauseForUnanswered(session, failure);
  if (pauseMs === undefined) endRun(session, { outcome: "error", error: lastError });
  else pauseRun(session, "retry", host.now() + pauseMs);
}
