import type { AgentConfig, Config } from "./schema.ts";

export function findAgent(config: Config, agentId: string): AgentConfig | undefined {
  return config.agents.list.find((agent) => agent.id === agentId);
}

export function defaultAgentId(config: Config): string {
  const { list } = config.agents;
  return (list.find((agent) => agent.default) ?? list[0])?.id ?? "main";
}

export function unknownAgentMessage(config: Config, agentId: string): string {
  return `There is no agent "${agentId}". The config has: ${config.agents.list.map((agent) => agent.id).join(", ")}.`;
}

/** The agent's `subagents` settings over the defaults. */
export function subagentSettings(config: Config, agentId: string): Config["agents"]["defaults"]["subagents"] {
  return { ...config.agents.defaults.subagents, ...findAgent(config, agentId)?.subagents };
}

/** The keys that both `agents.defaults` and each agent have. An extension declares its own here. */
// biome-ignore lint/suspicious/noEmptyInterface: extensions add to it
export interface AgentKeys {}

/** An extension's keys, as the agent has them and as the defaults do. */
export function agentKeys(config: Config, agentId: string): { own: AgentKeys; defaults: AgentKeys } {
  return { own: (findAgent(config, agentId) ?? {}) as AgentKeys, defaults: config.agents.defaults as AgentKeys };
}
