import { withTimeout } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";
import { knownTools, policyOf } from "../tools/toolbox.ts";
import type { Command } from "./command.ts";

export const toolsCommand: Command = {
  names: ["tools"],
  help: [["/tools", "Show the tools, and which stage removed the others"]],
  async run(session, _rest, { route }) {
    const tools = await withTimeout(session.host, limits.commandWaitMs, (signal) => knownTools(session, signal));
    const policy = policyOf(session, undefined, route);
    const decided = tools
      .filter((tool) => !tool.essential)
      .map((tool) => ({ name: `\`${tool.name}\``, ...policy(tool) }));
    const refused = decided.filter((it) => !it.allowed);
    const removed = Map.groupBy(refused, ({ stage }) => stage);
    return [
      `Available: ${decided.flatMap(({ name, allowed }) => (allowed ? name : [])).join(", ") || "none"}`,
      ...[...removed].map(([stage, rows]) => `Removed by ${stage}: ${rows.map(({ name }) => name).join(", ")}`),
    ].join("\n");
  },
};
