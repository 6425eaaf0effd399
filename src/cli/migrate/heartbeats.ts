import { setDefault, type Table, valueAt } from "../../config/document.ts";
import type { WrittenAgent } from "./agents.ts";
import type { State } from "./database.ts";
import { readText } from "./files.ts";
import type { StoredJob } from "./jobs.ts";
import type { Note } from "./note.ts";
import type { WorkspaceFile } from "./workspaces.ts";

const CHECKLIST = "HEARTBEAT.md";

/** The files, with each agent's checklist from OpenClaw's database as its `HEARTBEAT.md`. OpenClaw then ignores that file. */
export function withChecklists(
  files: WorkspaceFile[],
  jobs: StoredJob[],
  state: State,
  source: string,
): WorkspaceFile[] {
  const checklists = jobs.flatMap(({ id, agentId, payload }): WorkspaceFile[] => {
    const text = state.scratch?.find((row) => row.job_id === id)?.content;
    if (payload?.kind !== "heartbeat" || !text) return [];
    return [{ agentId: String(agentId), path: CHECKLIST, source, bytes: Buffer.byteLength(text), text }];
  });
  const isReplaced = (file: WorkspaceFile): boolean =>
    checklists.some(({ agentId, path }) => agentId === file.agentId && path === file.path);
  return [...files.filter((file) => !isReplaced(file)), ...checklists];
}

/**
 * OpenClaw's default agent has a heartbeat unless the config says otherwise, and Covey's has none. It is turned on only
 * if there is something to check, since each beat is a model call.
 */
export function pinHeartbeat(document: Table, agents: WrittenAgent[], agentId: string, files: WorkspaceFile[]): Note[] {
  if (valueAt(document, ["agents", "defaults", "heartbeat"]) || agents.some(({ entry }) => entry.heartbeat)) return [];
  const file = files.find((it) => it.agentId === agentId && it.path === CHECKLIST);
  const checklist = file ? (file.text ?? readText(file.source)).replace(/<!--.*?-->/gs, "") : "";
  const hasWork = checklist.split("\n").some((line) => /[\p{L}\p{N}]/u.test(line) && !/^\s*(#|```)/.test(line));
  if (!hasWork) return [];
  setDefault(agents.find(({ id }) => id === agentId)?.entry, ["heartbeat"], { every: "30m" });
  return [{ subject: `the heartbeat of ${agentId}`, note: "Set to every 30m: in OpenClaw it is on by default." }];
}
