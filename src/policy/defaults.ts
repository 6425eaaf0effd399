import { SESSION_TOOLS } from "../text/tool-names.ts";

export const PROFILES = {
  minimal: ["session_status"],
  messaging: [
    "message",
    "sessions_list",
    "sessions_history",
    "sessions_search",
    "sessions_send",
    "session_status",
    "bundle-mcp",
  ],
  coding: ["group:sessions", "group:fs", "group:runtime", "group:web", "group:memory", "cron", "bundle-mcp"],
  full: ["*"],
} as const;

export const SANDBOX_ALLOW = ["group:runtime", "group:fs", "group:sessions"];
export const SANDBOX_DENY = ["browser", "cron", "gateway"];

const SYSTEM_TOOLS = ["gateway", "cron", "agents_list"];

export const ROLE_DENY = {
  orchestrator: [...SYSTEM_TOOLS, "sessions_send", "session_status"],
  leaf: [...SYSTEM_TOOLS, ...SESSION_TOOLS],
} as const;

/** A sub-agent's prompt has no `MEMORY.md`, so it has these only where the config allows them. */
export const SUBAGENT_OPT_IN = ["group:memory"];

export const HTTP_DENY = ["exec", "process", "apply_patch", "cron", "gateway"];
