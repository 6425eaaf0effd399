import { findAgent } from "./agents.ts";
import type { Config } from "./schema.ts";
import type { ExecAccess } from "./sections/exec.ts";

const MODES = {
  deny: { security: "deny", ask: "off" },
  allowlist: { security: "allowlist", ask: "off" },
  ask: { security: "allowlist", ask: "on-miss" },
  auto: { security: "allowlist", ask: "on-miss" },
  full: { security: "full", ask: "off" },
} as const;

function pairOf({ mode, security, ask }: ExecAccess = {}): Pick<ExecAccess, "security" | "ask"> {
  return mode ? MODES[mode] : { security, ask };
}

/**
 * What `tools.exec` says of an agent's commands; its own keys replace the shared ones. Covey keeps no list of allowed
 * commands, so every command misses it: `ask` puts them all before a person, and `allowlist` cannot be honoured.
 */
export function execAccess(config: Config, agentId: string): "full" | "ask" | "allowlist" | "deny" {
  const shared = pairOf(config.tools.exec);
  const { security = shared.security, ask = shared.ask } = pairOf(findAgent(config, agentId)?.tools?.exec);
  if (security === "deny") return "deny";
  if (ask === "always" || (ask === "on-miss" && security !== "full")) return "ask";
  return security ?? "full";
}
