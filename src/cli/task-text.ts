import { progressWords } from "../api/progress.ts";
import type { Task } from "../api/records.ts";
import { oneLine } from "./format.ts";

const NAME_WIDTH = 48;
const SHOWN_FAILURES = 3;

export function nameOf(task: Task): string {
  return oneLine(task.label ?? task.taskName ?? task.task, NAME_WIDTH);
}

export function statusOf({ state, outcome, waitingOn }: Task): string {
  return outcome ?? (state === "waiting" && waitingOn ? `waiting on ${waitingOn}` : state);
}

export function runtimeOf({ startedAt, endedAt }: Task, nowMs: number): string {
  if (startedAt === undefined) return "";
  const seconds = Math.max(0, (endedAt ?? nowMs) - startedAt) / 1000;
  return seconds < 60 ? `${seconds.toFixed(1)}s` : `${Math.floor(seconds / 60)}m${Math.floor(seconds % 60)}s`;
}

export function tokensOf({ usage }: Task): number {
  return usage.input + usage.output;
}

/** One line for each task below the session, each under its requester, the oldest first. */
export function treeLines(tasks: Task[], sessionKey: string, nowMs: number): string[] {
  const oldestFirst = tasks.toSorted((a, b) => a.createdAt - b.createdAt);
  const byRequester = Map.groupBy(oldestFirst, (task) => task.requesterSessionKey);
  const below = (key: string, indent: string): string[] =>
    (byRequester.get(key) ?? []).flatMap((task, index, siblings) => {
      const isLast = index === siblings.length - 1;
      const line = `${indent}${isLast ? "└─" : "├─"} ${progressLine(task, nowMs)}`;
      const deeper = indent + (isLast ? "   " : "│  ");
      const failures = (task.progress?.failures ?? []).slice(-SHOWN_FAILURES);
      return [
        line,
        ...failures.map(({ label, error }) => `${deeper}✗ ${oneLine(`${label}: ${error}`, 2 * NAME_WIDTH)}`),
        ...below(task.sessionKey, deeper),
      ];
    });
  return below(sessionKey, "");
}

export function progressLine(task: Task, nowMs: number): string {
  const doing = task.state === "running" && !task.progress && task.activity !== "model" && task.activity;
  const tokens = tokensOf(task) > 0 && `${tokensOf(task).toLocaleString("en")} tokens`;
  const phase = task.state !== "ended" && oneLine(task.progress?.phase ?? "", NAME_WIDTH);
  const status = task.waitingOn === "agents" && task.progress ? "" : statusOf(task);
  return `${nameOf(task)}: ${[status, phase, doing, runtimeOf(task, nowMs), tokens, ...progressWords(task)].filter(Boolean).join(", ")}`;
}
