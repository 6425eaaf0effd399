import type { Incoming } from "../../api/adapter.ts";
import type { Route } from "../../api/route.ts";

/** A message that the config has let in. */
export interface Arrival extends Omit<Incoming, "place" | "opensThread" | "quotedFrom"> {
  route: Route;
  mayCommand: boolean;
  /** Its sender is over `users.requestsPerMinute`. */
  isTooFast?: boolean;
}
