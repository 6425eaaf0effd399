// What Covey and its bridge add to ACP. Another server ignores the parameters, and refuses the methods harmlessly.

export const QUERY = {
  harness: "agent",
  /** A connection replaces an older one with the same value, so that one session never has two processes. */
  owner: "owner",
  maxSessions: "maxSessions",
} as const;

/** A request. Any answer shows that the connection lives. */
export const PING = "_covey/ping";
/** A request, which the bridge answers by closing the connection once the harness's processes are gone. */
export const HANG_UP = "_covey/hang_up";
/** The bridge's last notification when a harness ends by itself, with `{cause}`. */
export const EXITED = "_covey/exited";
