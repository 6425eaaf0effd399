import { backoffMs } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";
import type { ModelFailure } from "../../../models/types.ts";
import { endRun, pauseRun } from "../lifecycle.ts";
import { sessionModels } from "../models.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { pauseForUnanswered } from "../subagents/parent/answering.ts";

const CONTEXT_ERRORS = 4;
/** After a context error the provider's window is taken to be this share of what was sent. */
const SHRINK = 0.6;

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
