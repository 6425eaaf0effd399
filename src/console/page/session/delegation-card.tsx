import type { AgentCounts, Task } from "../../../api/records.ts";
import { counted, dollars, duration, joined, short, timeOfDay, whole } from "../ui/format.ts";
import type { Parent } from "../ui/widgets.tsx";
import type { Delegation } from "./delegations.ts";
import { agentsIn } from "./workflow-progress.tsx";

const TICKS_MS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * 1000, count * 60_000]),
  ...[1, 2, 6, 12, 24].map((hours) => hours * 3_600_000),
].sort((a, b) => a - b);
const MOST_TICKS = 5;

export const isGrowing = ({ runs }: Delegation): boolean => runs.some(({ endedAt }) => endedAt === undefined);
export const originOf = ({ runs }: Delegation): number =>
  runs.reduce((first, run) => Math.min(first, run.createdAt), Infinity);

/** The axis of a tree that is still growing ends on a tick, so that its bars move only now and then. */
function axisOf(lengthMs: number, isOpen: boolean): { tickMs: number; spanMs: number } {
  const leastMs = lengthMs / MOST_TICKS;
  const tickMs = TICKS_MS.find((ms) => ms >= leastMs) ?? Math.ceil(leastMs / 86_400_000) * 86_400_000;
  return { tickMs, spanMs: isOpen ? (Math.floor(lengthMs / tickMs) + 1) * tickMs : Math.max(lengthMs, 1) };
}

function summaryOf({ tasks, total: { tokens, usd } }: Delegation): string {
  const sum = (ofTask: (task: Task) => boolean, ofWorkflow: (counts: AgentCounts) => number) =>
    tasks.reduce((total, task) => total + (task.progress ? ofWorkflow(task.progress) : Number(ofTask(task))), 0);
  const count = (stage: keyof AgentCounts, test: (task: Task) => boolean) => {
    const number = sum(test, (counts) => counts[stage]);
    return number > 0 && `${whole(number)} ${stage}`;
  };
  return joined(
    counted(
      sum(() => true, agentsIn),
      "sub-agent",
    ),
    count("running", ({ state }) => state === "running"),
    count("queued", ({ state }) => state === "queued"),
    count("failed", ({ outcome }) => outcome === "error" || outcome === "timeout"),
    `${short(tokens)} tokens`,
    usd !== undefined && dollars(usd),
  );
}

/** One delegation: its totals, its time axis and its rows. */
export function DelegationCard({ delegation, now, children }: Parent & { delegation: Delegation; now: number }) {
  const originMs = originOf(delegation);
  const lengthMs = delegation.runs.reduce((last, { endedAt = now }) => Math.max(last, endedAt), originMs) - originMs;
  const { tickMs, spanMs } = axisOf(lengthMs, isGrowing(delegation));
  const ticks = Array.from({ length: Math.ceil(spanMs / tickMs - 0.5) }, (_, at) => (at ? duration(at * tickMs) : "0"));
  return (
    <section
      class="delegation"
      style={{ "--now": String(lengthMs), "--span": String(spanMs), "--tick": String(tickMs) }}
    >
      <header>
        <h2>{delegation.title}</h2>
        <p class="summary">{joined(timeOfDay(originMs), summaryOf(delegation))}</p>
      </header>
      <div class="axis" aria-hidden="true">
        <span class="label">Run</span>
        <span class="status">Status</span>
        <span class="bar">
          {ticks.map((text) => (
            <span key={text}>{text}</span>
          ))}
        </span>
        <span class="time">Time</span>
        <span class="tokens">Tokens</span>
        <span class="cost">Cost</span>
      </div>
      {children}
    </section>
  );
}
