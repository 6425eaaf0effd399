import { progressWords } from "../../../api/progress.ts";
import type { Outcome } from "../../../api/records.ts";
import { excerpt } from "../../../objects/session/outputs.ts";
import { formatDuration } from "../../../objects/session/subagents/parent/event.ts";
import { nameOf } from "../../../objects/session/subagents/parent/records.ts";
import { hasEnded } from "../../../objects/session/subagents/parent/transition.ts";
import type { Child } from "../../../objects/session/subagents/protocol.ts";
import { visibleText } from "../../../text/tokens.ts";
import { channelsLimits } from "../limits.ts";
import { commonStyle } from "../markdown/style.ts";

const NAME_CHARS = 40;

const ENDINGS: Record<Outcome, [icon: string, words: string]> = {
  success: ["✅", "done"],
  error: ["❌", "failed"],
  timeout: ["❌", "timed out"],
  killed: ["🛑", "stopped"],
  unknown: ["❌", "lost"],
};

const WAITS: Record<string, string> = {
  approval: "waiting for approval",
  app: "waiting for the app",
  children: "waiting for its own sub-agents",
  command: "running a command",
  runner: "waiting for its runner",
  reply: "waiting for a reply",
  sleep: "asleep",
  event: "waiting for an event",
  retry: "waiting to try again",
};

export function progressHead(children: Child[], earlier: number): string {
  const total = children.length + earlier;
  const ended = children.filter(hasEnded).length + earlier;
  return `**${ended === total ? "Finished" : "Working"}:** ${ended} of ${total} ended`;
}

/** Lines of Markdown. They have no running clock, so that only a change in the work calls for an edit. */
export function progressRows(
  children: Child[],
  { earlier, below }: { earlier: number; below: Record<string, string[]> },
): string[] {
  let room = channelsLimits.progressRows - children.length;
  const rows = children.flatMap((child) => {
    const [icon, words] = stateOf(child);
    const nested = child.status === "active" ? (below[child.spawn.runId] ?? []).slice(0, Math.max(0, room)) : [];
    room -= nested.length;
    const counts = progressWords(child.progress).map((it) => commonStyle.text(it));
    return [
      `${icon} ${plain(nameOf(child)) || "Sub-agent"}: ${[words, ...counts].join(", ")}`,
      ...nested.map((row) => `↳ ${row}`),
    ];
  });
  return [...(earlier ? [`… ${earlier} earlier`] : []), ...rows];
}

function stateOf({ status, progress }: Child): [icon: string, words: string] {
  const { state, outcome, waitingOn = "", activity = "model", steps, startedAt, endedAt = 0 } = progress;
  if (outcome) {
    const [icon, words] = ENDINGS[outcome];
    return [icon, startedAt ? `${words} after ${formatDuration(Math.max(1000, endedAt - startedAt))}` : words];
  }
  if (status === "stopping") return ["🛑", "stopping"];
  if (progress.progress && (state === "running" || waitingOn === "agents"))
    return ["⏳", plain(progress.progress.phase ?? "") || "working"];
  if (state === "queued") return ["🕓", "queued"];
  if (state === "waiting") return ["🕓", WAITS[waitingOn] ?? "waiting"];
  return ["⏳", activity === "model" ? `thinking, step ${steps + 1}` : `using ${plain(activity)}, step ${steps}`];
}

/** A model chose the text, and it must stay one line of plain words. */
function plain(text: string): string {
  return commonStyle.text(excerpt(visibleText(text), NAME_CHARS));
}
