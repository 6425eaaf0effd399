import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, formatPath, setDefault, type Table, valueAt } from "../../config/document.ts";
import { messageOf } from "../../refusal.ts";
import type { WrittenAgent } from "./agents.ts";
import { locate, readText } from "./files.ts";
import type { Note } from "./note.ts";
import { parseQuietly } from "./secret-refs.ts";

/** Writes the API keys of an agent's `auth-profiles.json` into its entry, and lists what else its folder holds. */
export function adoptProfiles(folder: string, { id, path, entry }: WrittenAgent): { added: Note[]; lost: Note[] } {
  const agentFolder = locate(folder, String(entry.agentDir ?? join("agents", id, "agent")));
  const added: Note[] = [];
  const lost = [
    { subject: join(agentFolder, "openclaw-agent.sqlite"), note: "The conversations and logins in it are not read." },
    { subject: join(folder, "agents", id, "sessions"), note: "Conversations start anew." },
  ].filter(({ subject }) => existsSync(subject));
  const file = join(agentFolder, "auth-profiles.json");
  try {
    const profiles = existsSync(file) ? valueAt(parseQuietly(readText(file), "It"), ["profiles"]) : undefined;
    for (const [name, profile] of entriesOf(profiles)) {
      const { type, provider, key, keyRef } = profile as Table;
      const place = ["auth", "profiles", name];
      if (type !== "api_key" || !(keyRef ?? key)) {
        lost.push({ subject: `${file}: ${name}`, note: `It is no API key. Give ${provider} one instead.` });
      } else if (setDefault(entry, place, { provider, apiKey: keyRef ?? key })) {
        added.push({ subject: formatPath([...path, ...place]), note: "Taken from auth-profiles.json." });
      }
    }
  } catch (error) {
    lost.push({ subject: file, note: messageOf(error) });
  }
  return { added, lost };
}
