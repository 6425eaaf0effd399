import { HTTP_DENY, PROFILES, ROLE_DENY, SANDBOX_ALLOW, SUBAGENT_OPT_IN } from "../../src/policy/defaults.ts";
import { GROUPS } from "../../src/text/tool-names.ts";
import { toolSchemas } from "./tool-schemas.ts";

/** Leaves out the tools that only OpenClaw has. */
function listed(names: readonly string[]): string {
  return names
    .filter((name) => toolSchemas.has(name) || GROUPS.has(name) || name.includes("*"))
    .map((name) => `\`${name}\``)
    .join(", ");
}

function rowsOf(sets: Iterable<[string, readonly string[]]>): string[][] {
  return [...sets].map(([name, tools]) => [`\`${name}\``, listed(tools)]).filter(([, tools]) => tools);
}

const TABLES: Record<string, string[][]> = {
  profiles: [["Profile", "Tools"], ...rowsOf(Object.entries(PROFILES))],
  groups: [["Group", "Tools"], ...rowsOf(GROUPS)],
  defaults: [
    ["Caller", "Tools", "To add more"],
    ["A sandboxed session", `Has only ${listed(SANDBOX_ALLOW)}`, "`tools.sandbox.tools.alsoAllow`"],
    ["Any sub-agent", `Lacks ${listed(SUBAGENT_OPT_IN)}`, "`tools.subagents.tools.alsoAllow`"],
    ["A sub-agent that may spawn", `Never has ${listed(ROLE_DENY.orchestrator)}`, ""],
    ["A sub-agent at `maxSpawnDepth`", `Never has ${listed(ROLE_DENY.leaf)}`, ""],
    ["`POST /tools/invoke`", `Lacks ${listed(HTTP_DENY)}`, "`gateway.tools.allow`"],
  ],
};

export default function toolSetsTable(name: string): string[][] {
  if (!TABLES[name]) throw new Error(`There is no table of tool sets named ${name}.`);
  return TABLES[name];
}
