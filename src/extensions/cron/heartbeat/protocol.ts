import { defineMessage } from "../../../actor/handlers.ts";
import type { Route } from "../../../api/route.ts";

/** From the `Tenant`. After `untilMs` the next one is due, and this one is dropped. */
export const heartbeatDue = defineMessage<{ untilMs: number }>("heartbeat.due");

export interface Beat {
  text: string;
  /** Where an alert goes. */
  route?: Route;
}

/** With `isolatedSession`, the usual session passes the beat on to the isolated one. */
export const heartbeatPassed = defineMessage<Beat>("heartbeat.passed");
