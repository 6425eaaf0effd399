import { limits } from "../limits/index.ts";
import { entriesOf, formatPath, invalidConfig, isTable, type Path, type Remark, type Table } from "./document.ts";

interface Roster {
  /** The config with all of its agents in `agents.list`. */
  input: Table;
  /** Turns a path in `input` into the one that the user wrote. */
  asWritten(path: Path): Path;
}

/** Merges OpenClaw's two ways to list agents, `agents.list[]` and `agents.entries.<id>`. */
export function mergeRoster(document: Table): Roster {
  const unchanged = { input: document, asWritten: (path: Path) => path };
  if (!isTable(document.agents)) return unchanged;
  const { list = [], entries = {}, ...rest } = document.agents;
  if (!isTable(entries))
    throw invalidConfig([{ path: ["agents", "entries"], message: "must be an object, with each agent under its id." }]);
  if (!Array.isArray(list)) return unchanged;
  const agents = [
    ...list.map((agent: unknown, index) => ({ path: ["agents", "list", index], agent })),
    ...entriesOf(entries).map(([id, agent]) => ({
      path: ["agents", "entries", id],
      agent: isTable(agent) ? { ...agent, id } : agent,
    })),
  ];
  checkRoster(agents);
  return {
    input: { ...document, agents: agents.length ? { ...rest, list: agents.map(({ agent }) => agent) } : rest },
    asWritten(path) {
      const written = path[0] === "agents" && path[1] === "list" ? agents[Number(path[2])]?.path : undefined;
      return written ? [...written, ...path.slice(3)] : path;
    },
  };
}

function checkRoster(agents: { path: Path; agent: unknown }[]): void {
  if (agents.length > limits.configAgents) {
    throw invalidConfig([{ path: ["agents"], message: `has more than the limit of ${limits.configAgents} agents.` }]);
  }
  const seen = new Map<string, Path>();
  const problems: Remark[] = [];
  for (const { path, agent } of agents) {
    if (!isTable(agent) || agent.id === undefined) continue;
    const id = String(agent.id).toLowerCase();
    const first = seen.get(id);
    if (first) problems.push({ path, message: `has the same id as ${formatPath(first)}. Each agent needs its own.` });
    else seen.set(id, path);
  }
  if (problems.length) throw invalidConfig(problems);
}
