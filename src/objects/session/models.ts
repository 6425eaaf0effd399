import { findAgent } from "../../config/agents.ts";
import type { ModelChoice, ThinkingLevel } from "../../config/schema.ts";
import { defaultModelFor } from "../../models/defaults.ts";
import type { Session } from "./session.ts";

/** The primary model and its fallbacks, or nothing if the choice names no primary. */
export function chainOf(choice: ModelChoice | undefined): string[] | undefined {
  const { primary, fallbacks = [] } = typeof choice === "string" ? { primary: choice } : (choice ?? {});
  return primary ? [primary, ...fallbacks] : undefined;
}

/** An agent's own model, with the default fallbacks unless it lists its own. */
export function agentModels({ tenant }: Pick<Session, "tenant">, agentId: string): string[] {
  const own = findAgent(tenant.config, agentId)?.model;
  const shared = tenant.config.agents.defaults.model;
  const primary = (chainOf(own) ?? chainOf(shared))?.[0] ?? defaultModelFor(Object.keys(tenant.secrets));
  const fallbacks = [own, shared].map((it) => (typeof it === "object" ? it.fallbacks : undefined)).find(Boolean);
  return [primary, ...(fallbacks ?? [])];
}

/** What the session runs on now, and then its fallbacks. */
export function sessionModels(session: Session): string[] {
  const { state, run } = session;
  const chain = state.models ?? agentModels(session, state.agentId);
  const chosen = run?.model ?? state.modelOverride;
  return [...new Set(chosen ? [chosen, ...chain.slice(1)] : chain)];
}

export function sessionThinking({ state, run, config }: Session): ThinkingLevel | undefined {
  const configured = findAgent(config, state.agentId)?.thinkingDefault ?? config.agents.defaults.thinkingDefault;
  return run?.thinking ?? state.thinking ?? configured;
}
