import type { TaskProgress } from "../../../../api/records.ts";
import type { Route } from "../../../../api/route.ts";
import type { Child, ChildExtras } from "../protocol.ts";
// A child's record goes through these states, and `transition` makes every change of it.
//
//   active     It works, and counts against maxChildrenPerAgent.
//   stopping   It has been told to stop, and counts no longer.
//   stored     Its result is here: in the inbox, or on its way to a callback.
//   consumed   The result is in the transcript, and the model has yet to answer it.
//   answered, undelivered, dropped   The hand-over is over. Only `undelivered` can be started again.

export type ChildEvent =
  /** It has given a sign of life. */
  | { type: "heard"; progress?: TaskProgress }
  | { type: "unreachable" }
  | { type: "annotated"; extras: ChildExtras }
  | { type: "stopping" }
  | { type: "ended"; progress: TaskProgress; listedValue?: unknown }
  | { type: "handingOver"; route?: Route }
  | { type: "consumed" }
  | { type: "deliveryFailed"; error: string; retryAtMs: number; failures?: number }
  | { type: "retrying" }
  /** An undelivered result that is in the transcript already is to be answered again. */
  | { type: "redelivering" }
  | { type: "settled"; status: "answered" | "undelivered" | "dropped"; error?: string };

export function hasEnded({ status }: Child): boolean {
  return status !== "active" && status !== "stopping";
}

/** The record after an event, or nothing if the event comes too late: a child ends once, and works no more after that. */
export function transition(child: Child, event: ChildEvent, nowMs: number): Child | undefined {
  const live = hasEnded(child) ? undefined : child;
  switch (event.type) {
    case "heard":
      return live && { ...live, progress: event.progress ?? live.progress, heardAtMs: nowMs, unreachable: 0 };
    case "unreachable":
      return live && { ...live, unreachable: (live.unreachable ?? 0) + 1 };
    case "annotated":
      return { ...child, extras: { ...child.extras, ...event.extras } };
    case "stopping":
      return live && { ...live, status: "stopping" };
    case "ended":
      return (
        live && {
          ...live,
          status: "stored",
          progress: event.progress,
          listedValue: event.listedValue,
          heardAtMs: nowMs,
        }
      );
    case "handingOver":
      return { ...child, status: "stored", route: event.route ?? child.route, failures: 0, deliveryError: undefined };
    case "consumed":
      return { ...child, status: "consumed" };
    case "deliveryFailed":
      return {
        ...child,
        deliveryError: event.error,
        retryAtMs: event.retryAtMs,
        failures: event.failures ?? child.failures,
      };
    case "retrying":
      return { ...child, retryAtMs: undefined };
    case "redelivering":
      return { ...child, status: "consumed", failures: 0, deliveryError: undefined };
    case "settled":
      return { ...child, status: event.status, deliveryError: event.error, retryAtMs: undefined };
  }
}
