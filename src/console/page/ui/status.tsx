import type { Outcome, Task } from "../../../api/records.ts";
import type { IconName } from "./icons.tsx";

export type Tone = "busy" | "idle" | "good" | "warn" | "bad";

export interface Status {
  text: string;
  tone: Tone;
  icon: IconName;
}

const OUTCOMES: Record<Outcome, Status> = {
  success: { text: "Done", tone: "good", icon: "check" },
  error: { text: "Failed", tone: "bad", icon: "close" },
  timeout: { text: "Timed out", tone: "bad", icon: "clock" },
  unknown: { text: "Unknown", tone: "warn", icon: "alert" },
  killed: { text: "Stopped", tone: "idle", icon: "stop" },
};

const WAITS: Record<string, Status> = {
  approval: { text: "Needs approval", tone: "warn", icon: "alert" },
  app: { text: "Awaits the app", tone: "idle", icon: "clock" },
  retry: { text: "Will retry", tone: "warn", icon: "clock" },
  suspension: { text: "Suspended", tone: "warn", icon: "clock" },
  runner: { text: "Needs its runner", tone: "warn", icon: "alert" },
  command: { text: "Running a command", tone: "idle", icon: "dots" },
  agents: { text: "Working", tone: "busy", icon: "dots" },
  sleep: { text: "Sleeping", tone: "idle", icon: "clock" },
  event: { text: "Awaits an event", tone: "idle", icon: "clock" },
  children: { text: "Working", tone: "busy", icon: "dots" },
};

export function statusOf(task: Pick<Task, "state"> & Partial<Task>): Status {
  const { state, outcome = "unknown", delivery, waitingOn = "", activity = "model" } = task;
  if (delivery === "undelivered") return { text: "Undelivered", tone: "warn", icon: "alert" };
  if (state === "ended") return OUTCOMES[outcome];
  if (state === "queued") return { text: "Queued", tone: "idle", icon: "clock" };
  if (state === "waiting") return WAITS[waitingOn] ?? { text: "Waiting", tone: "idle", icon: "dots" };
  const inModel = task.runtime === "workflow" ? "Working" : "Thinking";
  return { text: activity === "model" ? inModel : activity, tone: "busy", icon: "spin" };
}

export const nameOf = ({ label, taskName, task }: Task): string => label ?? taskName ?? task;

export function Pill({ text, tone }: Pick<Status, "text" | "tone">) {
  return (
    <span class="pill" data-tone={tone}>
      {text}
    </span>
  );
}
