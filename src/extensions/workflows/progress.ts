import { addUsage, NO_USAGE, type Usage } from "../../api/entries.ts";
import type { AgentCounts, WorkflowProgress } from "../../api/records.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import type { Session } from "../../objects/session/session.ts";
import { workflowLimits } from "./limits.ts";
import { flowOf, updateFlow } from "./state.ts";

type Stage = keyof AgentCounts;

const NONE: AgentCounts = { queued: 0, running: 0, succeeded: 0, failed: 0 };
const LABEL_CHARS = 80;
export const NO_PROGRESS: WorkflowProgress = { ...NONE, reused: 0, usage: NO_USAGE, phases: [], failures: [], log: [] };

export function progressOf({ run }: Session): WorkflowProgress {
  return run?.progress ?? NO_PROGRESS;
}

/** An agent can end after its workflow, whose progress then stays as it was. */
function update(session: Session, patch: Partial<WorkflowProgress>): void {
  if (session.run?.task)
    session.updateRun({ progress: { ...progressOf(session), ...patch }, lastProgressAtMs: session.host.now() });
}

export function shown(session: Session, text: string, chars: number = workflowLimits.shownLineChars): string {
  return excerpt(hideSecrets(text, session.tenant), chars);
}

function withPhase(phases: WorkflowProgress["phases"], title: string): WorkflowProgress["phases"] {
  if (phases.some((phase) => phase.title === title)) return phases;
  return [...phases, { title, ...NONE }].slice(-workflowLimits.shownPhases);
}

export function enterPhase(session: Session, title: string): void {
  update(session, { phase: title, phases: withPhase(progressOf(session).phases, title) });
}

export function addToLog(session: Session, text: string): void {
  update(session, { log: [...progressOf(session).log, shown(session, text)].slice(-workflowLimits.shownLines) });
}

/** For what every one of many calls would say. */
export function logOnce(session: Session, text: string): void {
  if (!progressOf(session).log.includes(shown(session, text))) addToLog(session, text);
}

function moved<Counts extends AgentCounts>(counts: Counts, from: Stage | undefined, to: Stage): Counts {
  return { ...counts, ...(from && { [from]: Math.max(0, counts[from] - 1) }), [to]: counts[to] + 1 };
}

/** Counts an agent that has gone from one stage to another. Without `from` it is new. */
export function countAgent(session: Session, phase: string | undefined, from: Stage | undefined, to: Stage): void {
  const before = progressOf(session);
  const known = phase !== undefined && !from ? withPhase(before.phases, phase) : before.phases;
  const phases = known.map((it) => (it.title === phase ? moved(it, from, to) : it));
  const after = moved(before, from, to);
  const reused = before.reused + Number(!from && to === "succeeded");
  const nowMs = session.host.now();
  const { sinceMs, ended } = before.queued + before.running > 0 ? flowOf(session).pace : { sinceMs: nowMs, ended: 0 };
  const pace = { sinceMs, ended: ended + Number(from !== undefined && (to === "succeeded" || to === "failed")) };
  const left = after.queued + after.running;
  const endsAt = left > 0 && pace.ended > 0 ? Math.round(nowMs + ((nowMs - sinceMs) / pace.ended) * left) : undefined;
  updateFlow(session, { pace });
  update(session, { ...after, phases, reused, endsAt });
}

export function countUsage(session: Session, usage: Usage): void {
  update(session, { usage: addUsage(progressOf(session).usage, usage) });
}

export function noteFailure(session: Session, label: string, error: string, runId?: string): void {
  const failure = { runId, label: shown(session, label, LABEL_CHARS), error: shown(session, error) };
  update(session, { failures: [...progressOf(session).failures, failure].slice(-workflowLimits.shownLines) });
}
