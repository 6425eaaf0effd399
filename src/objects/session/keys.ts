import type { SessionRecord, TaskSpawn } from "../../api/records.ts";
import { defaultAgentId, findAgent, unknownAgentMessage } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";

export function mainKey(agentId: string): string {
  return `agent:${agentId}:main`;
}

export function agentIdIn(key: string): string | undefined {
  return /^agent:([^:]+):./.exec(key)?.[1];
}

/** Gives the full key for what a caller typed. A key that names no agent belongs to `agentId`. */
export function resolveKey(config: Config, typed: string, agentId: string = defaultAgentId(config)): string {
  const short = typed.trim();
  if (!short || /\p{Cc}/u.test(short) || !short.isWellFormed()) {
    throw new Refusal(400, "invalid_session_key", "A session key is one line of text, such as agent:main:main.");
  }
  const named = agentIdIn(short);
  if (short.startsWith("agent:") && !named) {
    throw new Refusal(400, "invalid_session_key", "A key that starts with agent: has the form agent:<agentId>:<name>.");
  }
  const key = named
    ? `agent:${named.toLowerCase()}${short.slice(`agent:${named}`.length)}`
    : /^(cron|hook):./.test(short)
      ? short
      : `agent:${agentId}:${short}`;
  if (key.length > limits.sessionKeyChars) {
    throw new Refusal(400, "invalid_session_key", `A session key has at most ${limits.sessionKeyChars} characters.`);
  }
  return key;
}

export function assertAgent(config: Config, agentId: string): void {
  if (!findAgent(config, agentId)) throw new Refusal(404, "unknown_agent", unknownAgentMessage(config, agentId));
}

/** Such keys are reserved for spawns. The look of one grants nothing. */
export function isSpawnKey(key: string): boolean {
  return /^agent:[^:]+:(subagent|acp):/.test(key);
}

/** The session that an MCP client acts as. Clients that give the same `name` share their runs. */
export function mcpSessionKey(agentId: string, name: string | undefined): string {
  return `agent:${agentId}:mcp${name ? `:${name}` : ""}`;
}

export function isMcpSessionKey(key: string): boolean {
  return /^agent:[^:]+:mcp(:|$)/.test(key);
}

export function childKey(requesterKey: string, agentId: string, runtime: TaskSpawn["runtime"], uuid: string): string {
  const kind = runtime === "acp" ? runtime : "subagent";
  const above = kind === "subagent" ? /^agent:[^:]+(:subagent:.+)$/.exec(requesterKey)?.[1] : undefined;
  return `agent:${agentId}${above ?? ""}:${kind}:${uuid}`;
}

/** For listings alone. */
export function kindOfKey(key: string): SessionRecord["kind"] {
  if (/^agent:[^:]+:main$/.test(key)) return "main";
  if (/^agent:[^:]+:.+:(group|channel):/.test(key)) return "group";
  const prefix = /^(?:agent:[^:]+:)?(cron|hook|node)[:-]/.exec(key)?.[1];
  return (prefix as "cron" | "hook" | "node" | undefined) ?? "other";
}

export function transcriptPath(key: string): string {
  return `/v1/sessions/${encodeURIComponent(key).replaceAll("%3A", ":")}/transcript`;
}

export function isSandboxed(config: Config, agentId: string, key: string): boolean {
  const mode = findAgent(config, agentId)?.sandbox?.mode ?? config.agents.defaults.sandbox?.mode ?? "off";
  return mode === "all" || (mode === "non-main" && key !== mainKey(agentId));
}
