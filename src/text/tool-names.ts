const ALIASES = new Map([
  ["bash", "exec"],
  ["apply-patch", "apply_patch"],
  ["automations", "cron"],
]);

/** An MCP tool is named `<server>__<tool>`, and no tool of Covey's own has two underscores in a row. */
const MCP_TOOLS = ["*__*"];

export const SESSION_TOOLS = [
  "sessions_list",
  "sessions_history",
  "sessions_search",
  "sessions_send",
  "sessions_spawn",
  "sessions_yield",
  "subagents",
  "workflow",
  "agents_wait",
  "session_status",
];

export const MEMORY_TOOLS = ["memory_search", "memory_get"];

const WEB_TOOLS = ["web_search", "web_fetch"];
const OTHER_TOOLS = ["browser", "cron", "gateway", "message", "agents_list", ...MEMORY_TOOLS];

/** OpenClaw's groups. One whose tools Covey lacks is empty. */
export const GROUPS: ReadonlyMap<string, readonly string[]> = new Map([
  ["group:runtime", ["exec", "process"]],
  ["group:fs", ["read", "ls", "write", "edit", "apply_patch"]],
  ["group:sessions", SESSION_TOOLS],
  ["group:web", WEB_TOOLS],
  ["group:ui", ["browser"]],
  ["group:automation", ["cron", "gateway"]],
  ["group:messaging", ["message"]],
  ["group:agents", ["agents_list"]],
  ["group:memory", MEMORY_TOOLS],
  ["group:nodes", []],
  ["group:media", []],
  ["group:openclaw", [...SESSION_TOOLS, ...WEB_TOOLS, ...OTHER_TOOLS]],
  ["group:plugins", MCP_TOOLS],
  ["bundle-mcp", MCP_TOOLS],
]);

const UNGROUPED = ["read_more", "tool_help", "tool_call", "structured_output"];
const BUILT_IN = [...[...GROUPS.values()].filter((names) => names !== MCP_TOOLS).flat(), ...UNGROUPED];

interface Compiled {
  names: Set<string>;
  /** Each pattern with a `*`, split there. */
  globs: string[][];
}

// A config version never changes, so each of its lists is compiled once.
const compiled = new WeakMap<readonly string[], Compiled>();

export function canonicalName(name: string): string {
  const lower = name.trim().toLowerCase();
  return ALIASES.get(lower) ?? lower;
}

/** Whether the name is taken by one of Covey's own tools, or by one that OpenClaw's groups name. */
export function isBuiltInTool(name: string): boolean {
  return matchesTool(BUILT_IN, name);
}

/** Whether a list of tool names, aliases, groups and wildcards covers the tool, in any letter case. */
export function matchesTool(patterns: readonly string[] | undefined, toolName: string): boolean {
  if (!patterns?.length) return false;
  const { names, globs } = compiled.get(patterns) ?? compile(patterns);
  const name = canonicalName(toolName);
  return names.has(name) || globs.some((parts) => matchesGlob(parts, name));
}

function compile(patterns: readonly string[]): Compiled {
  const expanded = patterns.map(canonicalName).flatMap((name) => GROUPS.get(name) ?? name);
  const result = {
    names: new Set(expanded),
    globs: expanded.filter((name) => name.includes("*")).map((name) => name.split("*")),
  };
  compiled.set(patterns, result);
  return result;
}

/** Not a regular expression: a model may write the pattern, and one with many stars would backtrack for ever. */
function matchesGlob(parts: string[], name: string): boolean {
  const [first = "", ...middle] = parts;
  const last = middle.pop() ?? "";
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}
