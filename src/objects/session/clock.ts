import type { Session } from "./session.ts";
import type { Run } from "./state.ts";

/** The waits that count towards a run's timeout. Time in the lane's queue, or waiting for a person, does not. */
const COUNTED_WAITS = ["children", "retry", "reply", "command", "runner", "agents", "sleep", "event"];

function isCounted({ phase }: Run): boolean {
  return phase.state === "running" || (phase.state === "waiting" && COUNTED_WAITS.includes(phase.on));
}

/** The run's clock with its current phase added. */
export function clockAt(run: Run, nowMs: number): Run["clock"] {
  const { workedMs, turnMs, countedMs } = run.clock;
  const passedMs = nowMs - run.phaseSinceMs;
  const workMs = run.phase.state === "running" ? passedMs : 0;
  return {
    workedMs: workedMs + workMs,
    turnMs: turnMs + workMs,
    countedMs: countedMs + (isCounted(run) ? passedMs : 0),
  };
}

/** The first time limit that the run will reach in its current phase. */
export function deadlineOf({ config, tenant }: Session, run: Run): { atMs: number; reason: string } {
  const isRunning = run.phase.state === "running";
  const candidates: [applies: boolean, limitMs: number, usedMs: number, name: string][] = [
    [isCounted(run), run.task?.timeoutMs ?? 0, run.clock.countedMs, "runTimeoutSeconds"],
    [isRunning, config.agents.defaults.timeoutSeconds * 1000, run.clock.turnMs, "agents.defaults.timeoutSeconds"],
    [isRunning, run.extras.timeout?.ms ?? 0, run.clock.turnMs, run.extras.timeout?.setting ?? ""],
    [isRunning, tenant.quotas.runSeconds * 1000, run.clock.workedMs, "the operator's quota runSeconds"],
  ];
  let first = { atMs: Infinity, reason: "" };
  for (const [applies, limitMs, usedMs, name] of candidates) {
    const atMs = run.phaseSinceMs + limitMs - usedMs;
    if (applies && limitMs > 0 && atMs < first.atMs)
      first = { atMs, reason: `Timed out after ${limitMs / 1000} s (${name}).` };
  }
  return first;
}
