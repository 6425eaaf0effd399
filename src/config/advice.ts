import { limits } from "../limits/index.ts";
import { unknownAgentMessage } from "./agents.ts";
import type { Remark } from "./document.ts";
import type { Config } from "./schema.ts";

/** Warns of settings that are valid each by itself, and together will not do what their author meant. */
export function adviseOn(config: Config): Remark[] {
  const { defaults, list } = config.agents;
  const scopes = [
    { path: ["agents", "defaults"], toolsPath: ["tools"], subagents: defaults.subagents, tools: config.tools },
    ...list.map((agent, index) => ({
      ...agent,
      path: ["agents", "list", index],
      toolsPath: ["agents", "list", index, "tools"],
    })),
  ];
  const ids = new Set(list.map((agent) => agent.id));
  const named = scopes.flatMap(({ path, subagents }) =>
    (subagents?.allowAgents ?? []).map((agentId) => ({ agentId, path: [...path, "subagents", "allowAgents"] })),
  );
  return [
    ...named
      .filter(({ agentId }) => agentId !== "*" && !ids.has(agentId))
      .slice(0, limits.configWarnings)
      .map(({ agentId, path }) => ({ path, message: unknownAgentMessage(config, agentId) })),
    ...scopes
      .filter(({ tools }) => tools?.allow?.length && tools.alsoAllow?.length)
      .map(({ toolsPath }) => ({
        path: [...toolsPath, "alsoAllow"],
        message:
          "alsoAllow adds to the profile, and allow then removes whatever it does not name. List the tools in allow too.",
      })),
    ...list
      .flatMap((agent, index) => (agent.default ? { path: ["agents", "list", index, "default"] } : []))
      .slice(1)
      .map(({ path }) => ({ path, message: "An earlier agent is the default already, and stays so." })),
  ];
}
