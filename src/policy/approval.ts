import { execAccess } from "../config/exec-access.ts";
import type { Config } from "../config/schema.ts";
import { matchesTool } from "../text/tool-names.ts";

/** Whether a call of the tool by that agent waits for a person. */
export function needsApproval(config: Config, agentId: string, toolName: string): boolean {
  return (
    matchesTool(config.approvals.tools, toolName) || (toolName === "exec" && execAccess(config, agentId) === "ask")
  );
}
