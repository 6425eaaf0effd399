import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, formatPath, setDefault, type Table, valueAt } from "../../config/document.ts";
import { messageOf } from "../../refusal.ts";
import type { WrittenAgent } from "./agents.ts";
import { queryDatabase, type Row } from "./database.ts";
import { locate, readText } from "./files.ts";
import type { Note } from "./note.ts";
import { parseQuietly } from "./secret-refs.ts";

export function agentFolderOf(folder: string, { id, entry }: WrittenAgent): string {
  return locate(folder, String(entry.agentDir ?? join("agents", id, "agent")));
}

/**
 * Writes an agent's stored API keys into its entry, and lists what else its folder holds. `shared` are the logins of
 * all agents, which only the default agent is given, since the others inherit from it.
 */
export function adoptProfiles(
  folder: string,
  agent: WrittenAgent,
  shared: Row[] = [],
): { added: Note[]; lost: Note[] } {
  const { id, path, entry } = agent;
  const database = join(agentFolderOf(folder, agent), "openclaw-agent.sqlite");
  const file = join(agentFolderOf(folder, agent), "auth-profiles.json");
  const added: Note[] = [];
  const lost: Note[] = [];
  if ([database, join(folder, "agents", id, "sessions")].some(existsSync))
    lost.push({ subject: `the conversations of ${id}`, note: "They start anew." });

  function adopt(source: string, read: () => unknown[]): void {
    try {
      const stores = read().map((json) => parseQuietly(String(json), "It"));
      for (const [name, profile] of stores.flatMap((store) => entriesOf(valueAt(store, ["profiles"])))) {
        const { type, provider, key, keyRef } = (profile ?? {}) as Table;
        const place = ["auth", "profiles", name];
        if (type !== "api_key" || !(keyRef ?? key)) {
          lost.push({ subject: `${source}: ${name}`, note: `It is no API key. Give ${provider} one instead.` });
        } else if (setDefault(entry, place, { provider, apiKey: keyRef ?? key })) {
          added.push({ subject: formatPath([...path, ...place]), note: "Taken from OpenClaw's stored logins." });
        }
      }
    } catch (error) {
      lost.push({ subject: source, note: messageOf(error) });
    }
  }

  const own = () => queryDatabase(database, { stores: "SELECT store_json FROM auth_profile_store" }).stores ?? [];
  adopt(database, () => own().map((row) => row.store_json));
  adopt(file, () => (existsSync(file) ? [readText(file)] : []));
  adopt("the shared logins", () => shared.map((row) => row.value_json));
  return { added, lost };
}
