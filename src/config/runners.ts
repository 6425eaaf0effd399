import { findAgent } from "./agents.ts";
import { isTable, type Path, type Table, tablesAt, valueAt } from "./document.ts";
import type { Config } from "./schema.ts";

/** The runner that `covey dev` starts by itself. */
export const LOCAL_RUNNER = "local";

/** Every runner that a config names, whether it has been parsed yet or not. */
export function namedRunners(config: object): string[] {
  const under = (path: Path): Table[] => tablesAt(config as Table, path).map(([, table]) => table);
  const names = [
    ...[config, ...under(["agents", "list"])].map((scope) => valueAt(scope, ["tools", "exec", "runner"])),
    ...[...under(["mcp", "servers"]), ...under(["acp", "backends"])].map((entry) => entry.runner),
  ];
  const listed = valueAt(config, ["runners"]);
  const all = [...names, ...(isTable(listed) ? Object.keys(listed) : [])];
  return [...new Set(all.filter((name) => typeof name === "string"))];
}

/** The runner on which the agent's `exec` runs. */
export function runnerOf(config: Config, agentId: string): string | undefined {
  return findAgent(config, agentId)?.tools?.exec?.runner ?? config.tools.exec.runner;
}
