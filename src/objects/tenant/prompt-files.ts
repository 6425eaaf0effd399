import type { Actor } from "../../actor/actor.ts";
import { defineTables } from "../../actor/db.ts";
import { defineMessage, type Handlers } from "../../actor/handlers.ts";
import { BOOTSTRAP_FILES } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { revise } from "./record.ts";

/** The files at the top of an agent's workspace that go into prompts. */
export const PROMPT_FILES: readonly string[] = [...BOOTSTRAP_FILES, "MEMORY.md"];

/** From an agent's workspace, which holds the file. `text` is null for a deleted one. */
export const promptFileChanged = defineMessage<{ agentId: string; name: string; text: string | null }>(
  "promptFile.changed",
);

const tables = defineTables("prompt_files", [
  "CREATE TABLE prompt_files (agent_id TEXT, name TEXT, chars INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (agent_id, name))",
]);

/** Every object of the tenant holds these in memory, so the largest stay out once all together are over the limit. */
export function promptFilesOf(actor: Actor): Record<string, Record<string, string>> {
  const query = `SELECT agent_id, name, text FROM prompt_files JOIN
    (SELECT rowid AS id, sum(chars) OVER (ORDER BY chars, rowid) AS total FROM prompt_files) ON id = prompt_files.rowid
    WHERE total <= ?`;
  const rows = actor.db.all<{ agent_id: string; name: string; text: string }>(tables, query, limits.tenantPromptChars);
  const byAgent = [...Map.groupBy(rows, (row) => row.agent_id)];
  return Object.fromEntries(
    byAgent.map(([id, files]) => [id, Object.fromEntries(files.map((it) => [it.name, it.text]))]),
  );
}

export const promptFilesHandlers: Handlers = [
  promptFileChanged.handle((actor, { agentId, name, text }) => {
    const query = "SELECT text FROM prompt_files WHERE agent_id = ? AND name = ?";
    if (text === (actor.db.first<{ text: string }>(tables, query, agentId, name)?.text ?? null)) return;
    if (text === null) {
      actor.db.run(tables, "DELETE FROM prompt_files WHERE agent_id = ? AND name = ?", agentId, name);
    } else {
      // A prompt takes far less than a row holds, and marks its own cut.
      const kept = text.slice(0, wholeCharacters(text, limits.rowChars));
      actor.db.run(tables, "INSERT OR REPLACE INTO prompt_files VALUES (?, ?, ?, ?)", agentId, name, kept.length, kept);
    }
    revise(actor);
  }),
];
