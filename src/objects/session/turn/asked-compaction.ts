// The run of `/compact`. Its one model call is a summary of all that came before it.
import type { Entry } from "../../../api/entries.ts";
import { notify } from "../control.ts";
import { endRun, hasNews } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { loadContext, tokensOf } from "./context.ts";

/** How many entries the run is to summarise. 0 if the model has said nothing since the last summary. */
export function entriesBeforeRun({ run }: Session, context: readonly Entry[]): number {
  const count = context.findIndex(({ runId }) => runId === run?.id);
  return count > 0 && context.slice(0, count).some(({ role }) => role === "assistant") ? count : 0;
}

export function compactionInstructions({ run }: Session): string | undefined {
  const instructions = run?.extras.compact?.instructions;
  return instructions && `The person asks this of the summary: ${instructions}`;
}

/** Says what was done. The run ends, unless a steer or a result has come that needs an answer. */
export function finishCompaction(session: Session, before: readonly Entry[]): void {
  const { id, route, extras } = session.run as Run;
  if (!extras.compact) return;
  const after = loadContext(session);
  const isDone = after[0]?.runId === id && after[0].role === "user" && after[0].source.kind === "summary";
  const sizes = `from about ${tokensOf(before)} tokens to ${tokensOf(after)}`;
  notify(session, route, isDone ? `Compacted the conversation ${sizes}.` : "There was nothing to compact.");
  session.updateRun({ extras: { ...extras, compact: undefined }, trying: undefined });
  const hasRead = before.filter(({ runId }) => runId === id).length > 1;
  if (!hasRead && !hasNews(session)) endRun(session, { outcome: "success" });
}
