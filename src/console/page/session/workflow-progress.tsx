import type { AgentCounts, WorkflowProgress as Progress, Task } from "../../../api/records.ts";
import { linkTo } from "../frame/places.ts";
import { dollars, duration, joined, short, totalOf, whole } from "../ui/format.ts";

const STAGES = ["succeeded", "failed", "running", "queued"] as const;

export const agentsIn = (counts: AgentCounts): number => STAGES.reduce((sum, stage) => sum + counts[stage], 0);

function Meter({ title, counts, isCurrent }: { title: string; counts: AgentCounts; isCurrent?: boolean }) {
  const words = STAGES.map((stage) => counts[stage] > 0 && `${whole(counts[stage])} ${stage}`);
  return (
    <li aria-current={isCurrent ? "step" : undefined}>
      <b>{title}</b>
      <small>{joined(...words) || "No agents"}</small>
      <div class="meter" aria-hidden="true">
        {STAGES.map(
          (stage) => counts[stage] > 0 && <i key={stage} class={stage} style={{ flexGrow: String(counts[stage]) }} />,
        )}
      </div>
    </li>
  );
}

/** How far a workflow or a batch has got. It reads only the task, whose size does not grow with the agents. */
export function WorkflowProgress({ task, progress, now }: { task: Task; progress: Progress; now: number }) {
  const { phase, phases, failures, failed, log, usage, endsAt, reused } = progress;
  const isOn = task.state !== "ended";
  const summary = joined(
    isOn && phase && `Now: ${phase}`,
    `${short(totalOf([usage]).tokens)} tokens`,
    usage.usd !== undefined && dollars(usage.usd),
    reused > 0 && `${whole(reused)} reused`,
    isOn && endsAt !== undefined && endsAt > now && `about ${duration(Math.max(1000, endsAt - now))} left`,
  );
  return (
    <section class="progress" aria-label="Progress">
      <p class="muted">{summary}</p>
      <ol>
        <Meter title="All agents" counts={progress} />
        {phases.map((it) => (
          <Meter key={it.title} title={it.title} counts={it} isCurrent={isOn && it.title === phase} />
        ))}
      </ol>
      {failures.length > 0 && (
        <b>{failed > failures.length ? `The latest ${failures.length} of ${whole(failed)} failures` : "Failures"}</b>
      )}
      {failures.map(({ runId, label, error }, at) => (
        <p key={at}>
          {runId ? <a href={linkTo("tasks", runId)}>{label}</a> : label} <span class="outcome failed">{error}</span>
        </p>
      ))}
      <pre>{log.join("\n")}</pre>
    </section>
  );
}
