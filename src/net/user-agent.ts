import manifest from "../../package.json" with { type: "json" };

export const VERSION = manifest.version;

/** A Worker's `fetch` sends no `User-Agent`, and some firewalls refuse a request without one. */
export const USER_AGENT = `Covey/${VERSION}`;

/** Names Covey in the headers. A value from the config stays as it is; the one that a model's SDK makes up comes second. */
export function withUserAgent(given: RequestInit["headers"]): Record<string, string> {
  const headers = Object.fromEntries(new Headers(given));
  const agent = headers["user-agent"] ?? USER_AGENT;
  return { ...headers, "user-agent": agent.startsWith("ai-sdk") ? `${USER_AGENT} ${agent}` : agent };
}
