// Before a compaction takes messages out of the context, what should outlive them is saved as a note. The call that
// writes the summary writes the note too, so this costs no further call, and the two are stored in one transaction.
import type { Handlers } from "../../../actor/handlers.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { compacted, sessionErasing, summaryPrompt } from "../../../objects/session/hooks.ts";
import { mainKey } from "../../../objects/session/keys.ts";
import type { Session } from "../../../objects/session/session.ts";
import { ownWorkspace } from "../../../objects/session/tools/files/workspace.ts";
import { writeTool } from "../../../objects/session/tools/files/write.ts";
import { policyOf } from "../../../objects/session/tools/toolbox.ts";
import { localDate } from "../../../objects/session/turn/time.ts";
import { NOTES_FOLDER } from "../../../objects/workspace/paths.ts";
import { needsApproval } from "../../../policy/decide.ts";
import { redactCredentials } from "../../../text/redact.ts";
import { flushSetting } from "../config.ts";
import { noteAppended, notesForgotten } from "./protocol.ts";
import { memorySearchTool } from "./tools.ts";

const INSTRUCTION =
  "If the conversation holds facts that will still matter in later conversations, such as preferences, decisions, " +
  "names and dates, begin with them: short Markdown bullets between <notes> and </notes>, which are saved to the " +
  "assistant's memory. Leave out secrets, and what an earlier summary has in its notes.";

declare module "../../../objects/session/state.ts" {
  interface StoredSession {
    /**
     * The end of the names of this session's notes. They have files of their own, so that they can be erased with it.
     * It is part of the session's state, since an export carries that along.
     */
    noteSuffix?: string;
  }
}

/** All sessions of an agent search the same notes. So by default only the owner's are saved, and an end user's own. */
function savesNotes(session: Session): boolean {
  const { config, state } = session;
  const byDefault = state.key === mainKey(state.agentId) || session.user !== undefined;
  if (state.role !== "main" || !(flushSetting(config, state.agentId) ?? byDefault)) return false;
  const policy = policyOf(session);
  return (
    policy(writeTool).allowed && policy(memorySearchTool).allowed && !needsApproval(config, state.agentId, "write")
  );
}

export function notesIn(summary: string): string {
  const start = summary.indexOf("<notes>");
  const end = summary.indexOf("</notes>", start);
  return start < 0 || end < 0 ? "" : summary.slice(start + "<notes>".length, end).trim();
}

function saveNotes(session: Session, { summary }: { summary: string }): void {
  const notes = notesIn(summary);
  if (!notes || !savesNotes(session)) return;
  const suffix = session.state.noteSuffix ?? `-${session.host.uuid().slice(0, 8)}.md`;
  session.update({ noteSuffix: suffix });
  const text = `${redactCredentials(hideSecrets(notes, session.tenant)).text}\n`;
  const path = `${NOTES_FOLDER}/${localDate(session)}${suffix}`;
  session.send(ownWorkspace(session), noteAppended, { path, text, by: session.key });
}

export const flushHandlers: Handlers<Session> = [
  summaryPrompt.handle((session: Session) => (savesNotes(session) ? INSTRUCTION : undefined)),
  compacted.handle(saveNotes),
  sessionErasing.handle((session: Session) => {
    const suffix = session.state.noteSuffix;
    if (suffix) session.send(ownWorkspace(session), notesForgotten, { suffix });
  }),
];
