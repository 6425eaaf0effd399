import { agentWorkspace } from "../../../actor/address.ts";
import { defineMemory } from "../../../actor/memory.ts";
import { isPersonal } from "../../workspace/paths.ts";
import { readPersonalFiles } from "../../workspace/protocol.ts";
import type { Session, Turn } from "../session.ts";
import { askOrPause } from "./ask-or-pause.ts";

const memory = defineMemory((): { files?: Record<string, string> } => ({}));

/** Reads the user's own files for the next prompt. False if the run has paused to try again. */
export async function loadPromptFiles(session: Session, turn: Turn): Promise<boolean> {
  const files = await askOrPause(session, turn, agentWorkspace(session.state.agentId), readPersonalFiles, undefined);
  if (files) memory(session).files = files;
  return files !== undefined;
}

/** The same outside a turn. */
export async function refreshPromptFiles(session: Session): Promise<void> {
  if (session.user)
    memory(session).files = await session.ask(agentWorkspace(session.state.agentId), readPersonalFiles, undefined);
}

/** The files that may go into the session's prompt, by name. A user's own take the place of the agent's personal ones. */
export function promptFilesOf(session: Session): Record<string, string> {
  const agents = session.tenant.files[session.state.agentId] ?? {};
  if (!session.user) return agents;
  const shared = Object.entries(agents).filter(([name]) => !isPersonal(name));
  return { ...Object.fromEntries(shared), ...memory(session).files };
}
