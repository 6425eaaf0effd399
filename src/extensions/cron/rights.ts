import { publicRoute } from "../../api/route.ts";
import { keepsToOwnChat } from "../../objects/session/chat.ts";
import type { Session } from "../../objects/session/session.ts";
import { forbidden } from "../../objects/session/subagents/parent/choose.ts";
import { chatPolicyOf, knownTools, policyOf } from "../../objects/session/tools/toolbox.ts";
import { callbackOf } from "./definition.ts";
import type { Creator, Job } from "./protocol.ts";
import { isTask, namedSession } from "./target.ts";

/** What the session may do now. A tool that is merely not set up counts as allowed. */
export async function creatorOf(session: Session, inTurn: boolean, signal: AbortSignal): Promise<Creator> {
  const known = await knownTools(session, signal);
  const route = inTurn ? publicRoute(session.run?.route) : session.state.lastRoute;
  const policy = policyOf(session, undefined, route);
  const tools: Creator["tools"] = { allow: [], deny: [] };
  for (const tool of known) {
    const decision = policy(tool);
    tools[decision.allowed || decision.stage === "availability" ? "allow" : "deny"].push(tool.name);
  }
  return { sessionKey: session.key, route, tools, chat: route ? undefined : chatPolicyOf(session, undefined) };
}

export function isOtherAgent(session: Session, { agentId, payload }: Job): boolean {
  return (agentId ?? session.state.agentId) !== session.state.agentId || payload.runtime === "acp";
}

/** Refuses what the maker could not have done itself. The rest is checked by the spawn, which is the maker's own. */
export function assertRights(session: Session, job: Job, { tools, chat }: Creator, postsElsewhere: boolean): void {
  if (callbackOf(job)) throw forbidden("Only a job that is made over the API can have a webhook.");
  if ((namedSession(session.config, job) ?? session.key) !== session.key) {
    throw forbidden("A job runs in the session that made it, or in a sub-agent of that. Leave out sessionTarget.");
  }
  if (!isTask(job) && (postsElsewhere || isOtherAgent(session, job))) {
    throw forbidden("A reminder stays with this agent and chat. For another, use an isolated agentTurn.");
  }
  if (!isTask(job) && chat?.length) {
    throw forbidden("This turn is under a chat's tool policy, and a reminder from it would not be. Use an agentTurn.");
  }
  if (postsElsewhere && keepsToOwnChat(session)) {
    throw forbidden("A user's job delivers only to the chat in which it was made (users.anyChat).");
  }
  if (postsElsewhere && !tools.allow.includes("message")) {
    throw forbidden("Delivery to another chat needs the tool message, which this session lacks.");
  }
  if (isOtherAgent(session, job) && !tools.allow.includes("sessions_spawn")) {
    throw forbidden("A job for another agent needs the tool sessions_spawn, which this session lacks.");
  }
}
