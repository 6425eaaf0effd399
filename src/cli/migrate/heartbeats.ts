import { setDefault, type Table, valueAt } from "../../config/document.ts";
import { defaultAgent, type WrittenAgent } from "./agents.ts";
import { readText } from "./files.ts";
import type { StoredJob } from "./jobs.ts";
import type { Note } from "./note.ts";
import type { WorkspaceFile } from "./workspaces.ts";

const CHECKLIST = "HEARTBEAT.md";

/** The files, with each agent's checklist from OpenClaw's database as its `HEARTBEAT.md`. OpenClaw then ignores that file. */
export function withChecklists(
  files: WorkspaceFile[],
  jobs: StoredJob[],
  agents: WrittenAgent[],
  source: string,
): { files: WorkspaceFile[]; lost: Note[] } {
  const checklists: WorkspaceFile[] = [];
  const lost: Note[] = [];
  for (const { agentId: named, payload, scratch: text } of jobs) {
    if (payload?.kind !== "heartbeat" || !text) continue;
    const agentId = String(named ?? defaultAgent(agents).id);
    if (agents.some(({ id }) => id === agentId))
      checklists.push({ agentId, path: CHECKLIST, source, bytes: Buffer.byteLength(text), text });
    else lost.push({ subject: `the checklist of ${agentId}`, note: "The config has no such agent." });
  }
  const { replaced = [], kept = [] } = Object.groupBy(files, (file) =>
    checklists.some(({ agentId, path }) => agentId === file.agentId && path === file.path) ? "replaced" : "kept",
  );
  const note = "The checklist in OpenClaw's database takes its place.";
  return { files: [...kept, ...checklists], lost: [...lost, ...replaced.map((it) => ({ subject: it.source, note }))] };
}

/**
 * OpenClaw's default agent has a heartbeat unless the config says otherwise, and Covey's has none. It is turned on only
 * if there is something to check, since each beat is a model call.
 */
export function pinHeartbeat(document: Table, agents: WrittenAgent[], agentId: string, files: WorkspaceFile[]): Note[] {
  if (valueAt(document, ["agents", "defaults", "heartbeat"]) || agents.some(({ entry }) => entry.heartbeat)) return [];
  // OpenClaw runs no heartbeat while its scheduler is off.
  if (valueAt(document, ["cron", "enabled"]) === false) return [];
  const file = files.find((it) => it.agentId === agentId && it.path === CHECKLIST);
  const checklist = file ? (file.text ?? readText(file.source)).replace(/<!--.*?-->/gs, "") : "";
  const hasWork = checklist.split("\n").some((line) => /[\p{L}\p{N}]/u.test(line) && !/^\s*(#|```)/.test(line));
  if (!hasWork) return [];
  setDefault(agents.find(({ id }) => id === agentId)?.entry, ["heartbeat"], { every: "30m" });
  return [{ subject: `the heartbeat of ${agentId}`, note: "Set to every 30m: in OpenClaw it is on by default." }];
}
