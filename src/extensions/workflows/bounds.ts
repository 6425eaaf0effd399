import type { SpawnArgs } from "../../api/tasks.ts";
import { findAgent } from "../../config/agents.ts";
import { resolveModel } from "../../models/catalog.ts";
import type { Session } from "../../objects/session/session.ts";
import { chooseModels } from "../../objects/session/subagents/parent/choose.ts";
import { spawnTool } from "../../objects/session/subagents/parent/spawn-tool.ts";
import { policyOf } from "../../objects/session/tools/toolbox.ts";
import { isUserCapped } from "../../objects/tenant/user-usage.ts";
import { httpDenied } from "../../policy/decide.ts";
import { swarmSettings } from "./config.ts";
import { workflowLimits } from "./limits.ts";
import { flowOf, orderOf, updateFlow } from "./state.ts";

// These are asked afresh each time, so a change of config reaches a workflow that is under way.

/** The most agents that the workflow may ask for, and the setting that says so. */
export function mostAgents(session: Session): { most: number; name: string } {
  const quota = { most: session.tenant.quotas.workflowAgents, name: "the operator's quota workflowAgents" };
  const most = swarmSettings(session.config, session.state.agentId).maxTotalPerGroup;
  return orderOf(session).byKey || quota.most < most ? quota : { most, name: "tools.swarm.maxTotalPerGroup" };
}

/** How many agents may exist at once. More than the lane takes would only wait there, each in an object of its own. */
export function concurrencyOf(session: Session): number {
  const { config, tenant, state } = session;
  const { byKey, terms } = orderOf(session);
  const { maxConcurrent, maxChildrenPerGroup } = swarmSettings(config, state.agentId);
  return Math.min(
    byKey ? (terms.concurrency ?? Infinity) : Math.min(maxConcurrent, maxChildrenPerGroup),
    config.agents.defaults.subagents.maxConcurrent,
    tenant.quotas.maxConcurrent,
    workflowLimits.workflowConcurrency,
  );
}

export function whyGatewayDenies(session: Session, tool: string): string | undefined {
  const { overHttp, isBatch } = orderOf(session);
  const isDenied = overHttp && !isBatch && httpDenied(session.config, tool);
  return isDenied ? `gateway.tools denies ${tool} to a script that came over HTTP.` : undefined;
}

/** Only an agent learns that its end user's budget is spent. The queued ones need no session to learn it again. */
export function noteUserCap(session: Session, error: string | undefined): void {
  if (isUserCapped(error)) updateFlow(session, { userCap: { error, day: today(session), revision: session.revision } });
}

function today({ host }: Session): string {
  return new Date(host.now()).toISOString().slice(0, 10);
}

function whyUserIsCapped(session: Session): string | undefined {
  const { userCap } = flowOf(session);
  return userCap?.day === today(session) && userCap.revision === session.revision ? userCap.error : undefined;
}

/** An agent on one of the operator's models would fail at its first call, and needs no session to learn that. */
export function whyOperatorCaps(
  session: Session,
  args: Pick<SpawnArgs, "agentId" | "model" | "runtime">,
): string | undefined {
  const { tenant, config, state } = session;
  const agentId = args.agentId ?? state.agentId;
  if (!tenant.capped.operator || (args.runtime ?? findAgent(config, agentId)?.runtime?.type) === "acp")
    return undefined;
  const [ref] = chooseModels(session, agentId, args.model).models;
  return resolveModel(tenant, ref as string)?.payer === "operator" ? tenant.capped.operator : undefined;
}

/** Why no agent can start now, if that is so. */
export function whyNoAgents(session: Session): string | undefined {
  const decision = orderOf(session).byKey ? undefined : policyOf(session)(spawnTool);
  if (decision && !decision.allowed) return `This session may not use sessions_spawn: ${decision.reason}`;
  return whyGatewayDenies(session, spawnTool.name) ?? session.tenant.capped.tenant ?? whyUserIsCapped(session);
}
