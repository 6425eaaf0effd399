import { entriesOf, formatPath, type Path, setDefault, type Table, valueAt } from "../../config/document.ts";
import type { Config } from "../../config/schema.ts";
import { decide } from "../../policy/decide.ts";
import type { WrittenAgent } from "./agents.ts";
import type { Note } from "./note.ts";

type Default = [path: string, value: unknown, why: string];

/** Covey's own defaults are those of OpenClaw 2026.5. */
const LAST_EARLY_VERSION = 2026_05;

const EVERY_VERSION: Default[] = [["session.dmScope", "main", "all direct messages share the main session"]];

const LATER_VERSIONS: Default[] = [
  ["agents.defaults.subagents.maxSpawnDepth", 5, "children may spawn"],
  ["agents.defaults.subagents.bootstrapFiles", ["AGENTS.md"], "children read only AGENTS.md"],
  ["tools.sessions.visibility", "all", "the session tools see every session"],
  ["tools.agentToAgent.enabled", true, "agents may message each other"],
  ["tools.agentToAgent.allow", ["*"], "that holds for all agents"],
];

/** Whether the file is from after 2026.5: by the version that OpenClaw stamped on it, else by how it lists agents. */
export function isFromLaterVersion(document: Table, version: string | undefined): boolean {
  const stamp = version ?? String(valueAt(document, ["meta", "lastTouchedVersion"]));
  const [, year, month] = /^(\d{4})\.(\d+)/.exec(stamp) ?? [];
  if (!year) return valueAt(document, ["agents", "list"]) === undefined;
  return Number(year) * 100 + Number(month) > LAST_EARLY_VERSION;
}

/** Writes out the defaults in which OpenClaw differs from Covey, so that the agents behave as they did. */
export function pinDefaults(document: Table, agents: WrittenAgent[], isLater: boolean): Note[] {
  const notes = [...EVERY_VERSION, ...(isLater ? LATER_VERSIONS : [])]
    .filter(([path, value]) => setDefault(document, path.split("."), value))
    .map(([subject, value, why]) => ({ subject, note: `Set to ${JSON.stringify(value)}: in OpenClaw ${why}.` }));
  if (!isLater) return notes;
  const childrenDeny = ["tools", "subagents", "tools", "deny"];
  notes.push(...addTools(document, childrenDeny, ["message"], "children cannot send messages"));
  for (const { path, entry } of agents) {
    const setting = (key: string) => valueAt(entry, ["tools", key]) ?? valueAt(document, ["tools", key]);
    if (setting("profile") !== "messaging") continue;
    // The agent's alsoAllow replaces the shared one, so it must repeat it.
    const shared = entriesOf(setting("alsoAllow")).map(([, name]) => String(name));
    const tools = [...shared, "sessions_spawn", "sessions_yield", "subagents"];
    notes.push(...addTools(document, [...path, "tools", "alsoAllow"], tools, "the messaging profile can spawn"));
  }
  return notes;
}

/** OpenClaw embeds notes with OpenAI wherever it has a key for that, and Covey only when the config says so. */
export function pinEmbeddings(document: Table, main: WrittenAgent, variables: Table): Note[] {
  const profiles = entriesOf(valueAt(main.entry, ["auth", "profiles"]));
  const hasKey =
    variables.OPENAI_API_KEY ||
    valueAt(document, ["models", "providers", "openai", "apiKey"]) ||
    profiles.some(([, profile]) => valueAt(profile, ["provider"]) === "openai");
  const hasOldKey = valueAt(document, ["agents", "defaults", "memorySearch"]) !== undefined;
  const path = hasOldKey ? ["agents", "defaults", "memorySearch", "provider"] : ["memory", "search", "provider"];
  if (!hasKey || !setDefault(document, path, "openai")) return [];
  return [{ subject: formatPath(path), note: 'Set to "openai": in OpenClaw notes are embedded with it by default.' }];
}

/** In OpenClaw an agent that is denied `read` still has its notes. */
export function withheldNotes(config: Config): Note[] {
  const note = 'Denying read denies them too. Add "group:memory" to its tools.alsoAllow.';
  return config.agents.list.flatMap(({ id }) => {
    const subject = { agentId: id, role: "main", sandboxed: false, provider: "", model: "" } as const;
    const decision = decide(config, subject, "memory_search");
    return !decision.allowed && decision.reason.startsWith("read ")
      ? { subject: `the memory tools of ${id}`, note }
      : [];
  });
}

function addTools(document: Table, path: Path, tools: string[], why: string): Note[] {
  const owner = path[0] === "agents" ? path.slice(0, 3) : [];
  setDefault(valueAt(document, owner), path.slice(owner.length), []);
  const list = valueAt(document, path);
  const missing = Array.isArray(list) ? [...new Set(tools)].filter((tool) => !list.includes(tool)) : [];
  if (missing.length === 0) return [];
  (list as string[]).push(...missing);
  return [{ subject: formatPath(path), note: `Added ${missing.join(", ")}: in OpenClaw ${why}.` }];
}
