import manifest from "../../package.json" with { type: "json" };

export const VERSION = manifest.version;

/** A Worker's `fetch` sends no `User-Agent`, and some firewalls refuse a request without one. */
export const USER_AGENT = `Covey/${VERSION}`;
