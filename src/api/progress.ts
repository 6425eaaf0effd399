import type { Task } from "./records.ts";

const number = (value: number): string => value.toLocaleString("en");

function roughly(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 360) / 10} h`;
}

/** A workflow's counts, cost and time left, in a few words that hold none of its script's text. */
export function progressWords({
  progress,
  state,
  lastProgressAt,
}: Pick<Task, "progress" | "state" | "lastProgressAt">): string[] {
  if (!progress) return [];
  const { queued, running, succeeded, failed, reused, usage, endsAt } = progress;
  const tokens = usage.input + usage.output;
  return [
    `${number(succeeded + failed)} of ${number(queued + running + succeeded + failed)} agents done`,
    reused > 0 && `${number(reused)} reused`,
    failed > 0 && `${number(failed)} failed`,
    usage.usd ? `$${usage.usd.toFixed(usage.usd < 1 ? 4 : 2)}` : tokens > 0 && `${number(tokens)} tokens`,
    endsAt !== undefined && state !== "ended" && `about ${roughly(endsAt - lastProgressAt)} left`,
  ].filter((words) => words !== false);
}
