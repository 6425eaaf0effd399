/** @import { Task } from "./types.js" */
/** @import { IconName } from "./widgets.js" */

/** @typedef {{ text: string, tone: "busy" | "idle" | "good" | "warn" | "bad", icon: IconName }} Status */

/** @type {Record<string, Status>} */
const OUTCOMES = {
  success: { text: "Done", tone: "good", icon: "check" },
  error: { text: "Failed", tone: "bad", icon: "close" },
  timeout: { text: "Timed out", tone: "bad", icon: "clock" },
  unknown: { text: "Unknown", tone: "warn", icon: "alert" },
  killed: { text: "Stopped", tone: "idle", icon: "stop" },
};

/** @type {Record<string, Status>} */
const WAITS = {
  approval: { text: "Needs approval", tone: "warn", icon: "alert" },
  retry: { text: "Will retry", tone: "warn", icon: "clock" },
  suspension: { text: "Suspended", tone: "warn", icon: "clock" },
  runner: { text: "Needs its runner", tone: "warn", icon: "alert" },
  command: { text: "Running a command", tone: "idle", icon: "dots" },
  children: { text: "Waiting", tone: "idle", icon: "dots" },
};

/**
 * @param {Pick<Task, "state"> & Partial<Task>} task
 * @returns {Status}
 */
export function statusOf({ state, outcome, delivery, waitingOn = "", activity = "model" }) {
  if (delivery === "undelivered") return { text: "Undelivered", tone: "warn", icon: "alert" };
  if (state === "ended") return OUTCOMES[outcome ?? ""] ?? { text: "Ended", tone: "idle", icon: "stop" };
  if (state === "queued") return { text: "Queued", tone: "idle", icon: "clock" };
  if (state === "waiting") return WAITS[waitingOn] ?? { text: "Waiting", tone: "idle", icon: "dots" };
  return { text: activity === "model" ? "Thinking" : activity, tone: "busy", icon: "spin" };
}

/** @param {Task} task */
export const nameOf = ({ label, taskName, task }) => label ?? taskName ?? task;
