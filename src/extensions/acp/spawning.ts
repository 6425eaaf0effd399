import type { Handlers } from "../../actor/handlers.ts";
import { findAgent } from "../../config/agents.ts";
import { promptSection } from "../../objects/session/hooks.ts";
import type { Runtime } from "../../objects/session/runtime.ts";
import type { Session } from "../../objects/session/session.ts";
import { forbidden } from "../../objects/session/subagents/parent/choose.ts";
import { Refusal } from "../../refusal.ts";
import { isAllowed, isOffered, whyNoHarness } from "./settings.ts";

export function maySpawn({ config, state }: Session): boolean {
  return isOffered(config.acp) && !state.sandboxed && state.user === undefined;
}

/** The harnesses that `acp` names. A bridge may have more. */
function namedHarnesses({ config: { acp } }: Session): string[] {
  const names = new Set([acp.defaultAgent ?? "*", ...acp.allowedAgents]);
  return [...names].filter((name) => name !== "*" && isAllowed(acp, name));
}

function assertIsHarness(session: Session, agentId: string): void {
  const agent = findAgent(session.config, agentId);
  const named = namedHarnesses(session);
  if (agent?.runtime?.type === "acp" || named.includes(agentId)) return;
  if (!agent && /^[a-z0-9][a-z0-9_-]*$/.test(agentId)) return;
  const message = `runtime "acp" needs an agentId that names a harness, such as ${named.join(", ") || "claude or codex"}. "${agentId}" is none.`;
  throw new Refusal(400, "unknown_agent", message);
}

export const planSpawn: NonNullable<Runtime["planSpawn"]> = (session, args, chosen) => {
  const { config } = session;
  const agentId = args.agentId ?? (args.runtime && config.acp.defaultAgent) ?? chosen.agentId;
  const { agent, backend, cwd } = findAgent(config, agentId)?.runtime?.acp ?? {};
  const harness = agent?.trim().toLowerCase() ?? agentId;
  if (isOffered(config.acp)) assertIsHarness(session, agentId);
  const reason = whyNoHarness(config.acp, harness, backend);
  if (reason) throw forbidden(reason);
  if (session.user)
    throw forbidden("An end user's work cannot go to an ACP harness, whose files and sessions everyone shares.");
  if (chosen.narrowed?.some(({ allow, deny }) => allow?.length || deny?.length)) {
    throw forbidden("A `tools` list applies to this spawn, and Covey cannot hold an ACP harness to one.");
  }
  if (args.context === "fork") {
    const message = 'context "fork" is not for ACP. Put what the harness needs into the task.';
    throw new Refusal(400, "invalid_request", message);
  }
  const { model, thinking, resumeSessionId, streamTo } = args;
  const acp = { harness, backend, cwd, model, thinking, resumeSessionId, streamsToParent: streamTo === "parent" };
  return { agentId, models: [`acp/${harness}`], extras: { acp } };
};

export function offeredHarnesses(session: Session): string[] {
  return maySpawn(session) ? namedHarnesses(session).filter((id) => !findAgent(session.config, id)) : [];
}

export const harnessPrompt: Handlers<Session> = [
  promptSection.handle((session: Session, { tools }) => {
    if (!tools.has("sessions_spawn") || !maySpawn(session)) return undefined;
    const named = namedHarnesses(session);
    const agentId = named.length > 0 ? `agentId (${named.join(", ")})` : "agentId";
    return `sessions_spawn with runtime "acp" gives a task to the external coding harness that ${agentId} names. It works on the user's machine, with its own tools and files.`;
  }),
];
