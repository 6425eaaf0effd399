import { z } from "zod";
import { findAgent } from "../../config/agents.ts";
import { isTable, type Path, type Remark, valueAt } from "../../config/document.ts";
import { flag, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import type { Config } from "../../config/schema.ts";

const DEFAULTS = {
  enabled: true,
  maxConcurrent: 8,
  maxChildrenPerGroup: 50,
  maxTotalPerGroup: 200,
  waitTimeoutSecondsMax: 600,
  defaultAgentId: "",
};

const MOST = {
  maxConcurrent: 1000,
  maxChildrenPerGroup: 10_000,
  maxTotalPerGroup: 100_000,
  waitTimeoutSecondsMax: 86_400,
};

const count = (name: keyof typeof MOST, description: string) =>
  z.int().min(1).max(MOST[name]).optional().describe(`${description} The default is ${DEFAULTS[name]}.`);

const swarmKeys = z.object({
  enabled: flag("Whether a model may start workflows and collector children. The default is true."),
  maxConcurrent: count("maxConcurrent", "Agents of one workflow or group that work at once. The rest queue."),
  maxChildrenPerGroup: count("maxChildrenPerGroup", "Collector children of one group that work or queue."),
  maxTotalPerGroup: count("maxTotalPerGroup", "Agents of one workflow or group, in all."),
  waitTimeoutSecondsMax: count("waitTimeoutSecondsMax", "The longest wait of `agents_wait`."),
  defaultAgentId: text("Their agent, where none is named. The default is the caller's."),
});

const swarm = z
  .union([z.boolean(), swarmKeys])
  .optional()
  .describe("Bounds the workflows and groups that a model starts.");

type Written = z.infer<typeof swarm>;

function writtenIn(tools: object | undefined): z.infer<typeof swarmKeys> | undefined {
  const written = (tools as { swarm?: Written } | undefined)?.swarm;
  return typeof written === "boolean" ? { enabled: written } : written;
}

/** An agent's own keys go over the tenant's. `isSet` tells whether the config has either. */
export function swarmSettings(config: Config, agentId: string): typeof DEFAULTS & { isSet: boolean } {
  const [shared, own] = [writtenIn(config.tools), writtenIn(findAgent(config, agentId)?.tools)];
  return { ...DEFAULTS, ...shared, ...own, isSet: (shared ?? own) !== undefined };
}

/** OpenClaw brings a number into its range, and a config with any value here has loaded before. */
function mend(tools: unknown, path: Path): Remark[] {
  if (!isTable(tools) || tools.swarm === undefined || typeof tools.swarm === "boolean") return [];
  const written = tools.swarm;
  if (!isTable(written)) {
    delete tools.swarm;
    return [{ path, message: "must be true, false or an object, and was ignored." }];
  }
  return Object.entries(swarmKeys.shape).flatMap(([name, schema]) => {
    const value = written[name];
    if (schema.safeParse(value).success) return [];
    const most = MOST[name as keyof typeof MOST];
    const isTooHigh = typeof value === "number" && value > most;
    if (isTooHigh) written[name] = most;
    else delete written[name];
    return {
      path: [...path, name],
      message: isTooHigh ? `is at most ${most}, which is used.` : "is not valid, and was ignored.",
    };
  });
}

const config: ConfigPart = {
  tools: { swarm },
  agentTools: { swarm },
  translate(input) {
    const agents = valueAt(input, ["agents", "list"]);
    return [
      ...mend(input.tools, ["tools", "swarm"]),
      ...(Array.isArray(agents) ? agents : []).flatMap((agent, index) =>
        mend(valueAt(agent, ["tools"]), ["agents", "list", index, "tools", "swarm"]),
      ),
    ];
  },
};

export default config;
