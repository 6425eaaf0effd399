import { type Address, sessionAddress, TENANT } from "../../../../actor/address.ts";
import type { SessionRecord } from "../../../../api/records.ts";
import type { Config } from "../../../../config/schema.ts";
import { Refusal } from "../../../../refusal.ts";
import { findSessionKey } from "../../../tenant/protocol.ts";
import { resolveKey } from "../../keys.ts";
import { publishNow } from "../../publish.ts";
import type { Session } from "../../session.ts";
import type { SessionState } from "../../state.ts";

export type Viewer = Pick<SessionState, "key" | "agentId" | "sandboxed">;
type Seen = Pick<SessionRecord, "key" | "agentId" | "ancestors">;

const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export function viewerOf({ state: { key, agentId, sandboxed } }: Session): Viewer {
  return { key, agentId, sandboxed };
}

export function visibilityOf(config: Config, { sandboxed }: Viewer): Config["tools"]["sessions"]["visibility"] {
  const { visibility } = config.tools.sessions;
  return sandboxed && visibility !== "self" ? "tree" : visibility;
}

/** The agents all of whose sessions the viewer sees. */
export function visibleAgents(config: Config, viewer: Viewer): string[] {
  const visibility = visibilityOf(config, viewer);
  if (visibility === "self" || visibility === "tree") return [];
  const { enabled, allow = [] } = config.tools.agentToAgent;
  const matches = (pattern: string, id: string): boolean =>
    pattern.endsWith("*") ? id.startsWith(pattern.slice(0, -1)) : pattern === id;
  const isListed = (id: string): boolean =>
    allow.length === 0 || allow.some((pattern) => matches(pattern.toLowerCase(), id));
  const reachesOthers = visibility === "all" && enabled && isListed(viewer.agentId);
  return config.agents.list
    .map(({ id }) => id)
    .filter((id) => id === viewer.agentId || (reachesOthers && isListed(id)));
}

export function canSee(config: Config, viewer: Viewer, seen: Seen): boolean {
  if (seen.key === viewer.key) return true;
  if (visibilityOf(config, viewer) === "self") return false;
  return seen.ancestors.includes(viewer.key) || visibleAgents(config, viewer).includes(seen.agentId);
}

/** The same whether the session is hidden or missing, so that the refusal tells nothing. */
function notVisible(config: Config, viewer: Viewer): Refusal {
  const setting = `tools.sessions.visibility is "${visibilityOf(config, viewer)}"`;
  return new Refusal(
    403,
    "forbidden",
    `There is no such session that you may see (${setting}). sessions_list gives the keys.`,
  );
}

/** The session that is looked at decides, from what it has stored. */
export function assertVisible(session: Session, viewer: Viewer): void {
  const isThere = session.exists || session.key === viewer.key;
  if (!isThere || !canSee(session.config, viewer, session.state)) throw notVisible(session.config, viewer);
}

/** The object behind a session key, a session id or `current`. */
export async function targetOf(session: Session, typed: string): Promise<Address> {
  const { state, config } = session;
  const name = typed.trim();
  if (name === "current" || name === state.sessionId) return session.self.address;
  if (SESSION_ID.test(name)) await publishNow(session);
  const key = SESSION_ID.test(name)
    ? await session.ask(TENANT, findSessionKey, { sessionId: name })
    : resolveKey(config, name, state.agentId);
  if (!key) throw notVisible(config, viewerOf(session));
  // A child that has just been spawned exists once its start has reached it.
  await session.sender.drained(sessionAddress(key));
  return session.resolve(sessionAddress(key));
}
