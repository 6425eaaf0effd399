import type { Task } from "../api/records.ts";
import type { LaneLoad } from "../api/tasks.ts";
import { formatDuration, STATUS } from "../objects/session/subagents/parent/event.ts";

const DELIVERY: Record<Task["delivery"], string> = {
  pending: "Its result is on the way to its requester.",
  stored: "Its requester has the result, and has not read it yet.",
  consumed: "Its requester has read the result, and has not answered yet.",
  answered: "Its result has been delivered.",
  undelivered: "Its result could not be delivered. Redeliver it once the cause is mended.",
  dropped: "Nobody was told: it ended silently, or its requester had stopped waiting.",
};

const WAITS: Record<string, string> = {
  children: "It waits for its own sub-agents.",
  retry: "Its last model call failed, and it waits to try again.",
  approval: "It waits for a person to approve a tool call.",
  app: "It waits for the app to post the result of a tool call.",
  reply: "It waits for another session's reply.",
  command: "It waits for a command on a runner.",
  runner: "It waits for its runner, which is not connected. Start it with covey runner.",
  agents: "It waits for the agents that it has asked for.",
  sleep: "Its script is asleep.",
  event: "Its script waits for an event to be posted.",
  suspension: "It is paused while the tenant is suspended.",
};

/** Says in words where a task stands, and what holds it up. */
export function whyOf(task: Task, lane: LaneLoad, nowMs: number): string {
  const { state, outcome = "unknown", waitingOn = "", activity = "model", lastError, deliveryError } = task;
  const retryAt = task.nextRetryAt ?? task.deliveryRetryAt;
  const status = {
    queued: `It waits for a slot: ${lane.held} of ${lane.limit} are held, and ${lane.queued} runs are queued.`,
    running: `It is in ${activity === "model" ? "a model call" : `the tool ${activity}`}, ${formatDuration(nowMs - task.lastProgressAt)} after its last progress.`,
    waiting: WAITS[waitingOn] ?? `It waits for ${waitingOn}.`,
    ended: `It has ended: ${STATUS[outcome]}. ${DELIVERY[task.delivery]}`,
  }[state];
  return [
    status,
    state === "queued" && lane.rateLimitedAt && "The lane has slowed down, because a provider answered 429.",
    retryAt && `The next try is in ${formatDuration(Math.max(0, retryAt - nowMs))}.`,
    lastError && `Last error: ${lastError}`,
    deliveryError && `Delivery error: ${deliveryError}`,
  ]
    .filter(Boolean)
    .join(" ");
}
