import type { SpawnArgs } from "../../../../api/tasks.ts";
import { findAgent, subagentSettings, unknownAgentMessage } from "../../../../config/agents.ts";
import { resolveModel } from "../../../../models/catalog.ts";
import { lacksKey } from "../../../../models/endpoint.ts";
import { Refusal } from "../../../../refusal.ts";
import { agentModels, chainOf, sessionModels } from "../../models.ts";
import type { Session } from "../../session.ts";

export function forbidden(message: string): Refusal {
  return new Refusal(403, "forbidden", message);
}

export function spawnableAgents({ config, state }: Session): string[] {
  const allowed = (subagentSettings(config, state.agentId).allowAgents ?? [state.agentId]).map((id) =>
    id.trim().toLowerCase(),
  );
  return config.agents.list.map(({ id }) => id).filter((id) => allowed.includes("*") || allowed.includes(id));
}

export function chooseAgent(session: Session, { agentId, runtime }: SpawnArgs): string {
  const { config, state } = session;
  const allowed = (): string => spawnableAgents(session).join(", ") || "none";
  if (agentId === undefined) {
    if (!subagentSettings(config, state.agentId).requireAgentId) return state.agentId;
    throw forbidden(`The config requires an agentId on every spawn. Allowed: ${allowed()}.`);
  }
  if (!findAgent(config, agentId)) {
    // A harness needs no entry in agents.list; its runtime checks its name.
    if (runtime === "acp" && /^[a-z0-9][a-z0-9_-]*$/.test(agentId)) return agentId;
    throw new Refusal(400, "unknown_agent", unknownAgentMessage(config, agentId));
  }
  if (spawnableAgents(session).includes(agentId)) return agentId;
  throw forbidden(`The agent "${agentId}" is not in subagents.allowAgents. Allowed: ${allowed()}.`);
}

/** What a child under `agentId` runs on when the spawn names no model. */
export function defaultModels(session: Session, agentId: string): string[] {
  const { config, state } = session;
  const target = findAgent(config, agentId);
  return (
    chainOf(target?.subagents?.model) ??
    chainOf(findAgent(config, state.agentId)?.subagents?.model) ??
    chainOf(config.agents.defaults.subagents.model) ??
    (agentId !== state.agentId && chainOf(target?.model) ? agentModels(session, agentId) : sessionModels(session))
  );
}

export function chooseModels(
  session: Session,
  agentId: string,
  asked: string | undefined,
): { models: string[]; warning?: string } {
  const models = defaultModels(session, agentId);
  if (asked === undefined) return { models };
  const known = resolveModel(session.tenant, asked);
  if (known && !lacksKey(session.tenant, agentId, known)) return { models: [known.ref, ...models.slice(1)] };
  const why = known ? `The provider of "${asked}" is not set up` : `There is no model "${asked}"`;
  return { models, warning: `${why}, so the child runs on ${models[0]}.` };
}
