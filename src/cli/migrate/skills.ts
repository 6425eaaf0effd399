import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesOf, type Table, valueAt } from "../../config/document.ts";
import type { WrittenAgent } from "./agents.ts";
import { locate } from "./files.ts";
import type { Note } from "./note.ts";
import { agentFolderOf } from "./profiles.ts";
import { listFolder, type WorkspaceFile } from "./workspaces.ts";

/** The folders outside a workspace from which OpenClaw loads an agent's skills. Of two with one name, the first wins. */
function skillFolders(folder: string, document: Table, agent: WrittenAgent): string[] {
  const personal = basename(folder) === ".openclaw" ? [join(dirname(folder), ".agents", "skills")] : [];
  const extra = entriesOf(valueAt(document, ["skills", "load", "extraDirs"])).map(([, it]) =>
    locate(folder, String(it)),
  );
  return [...personal, join(folder, "skills"), join(agentFolderOf(folder, agent), "workshop-skills"), ...extra];
}

/** A skill, or a group of them, is often a link to a checkout elsewhere. */
function foldersIn(root: string): string[] {
  if (existsSync(join(root, "SKILL.md"))) return [root];
  const paths = existsSync(root) ? readdirSync(root).map((name) => join(root, name)) : [];
  return paths.filter(
    (path) => !basename(path).startsWith(".") && statSync(path, { throwIfNoEntry: false })?.isDirectory(),
  );
}

/** The skills that an agent has from elsewhere, as files under `skills/` in its workspace. */
export function listSkills(
  folder: string,
  document: Table,
  agent: WrittenAgent,
  workspaceFiles: WorkspaceFile[],
): { files: WorkspaceFile[]; lost: Note[] } {
  const own = workspaceFiles.filter(({ agentId }) => agentId === agent.id);
  const taken = new Set(own.map(({ path }) => /^(?:\.agents\/)?skills\/([^/]+)\//.exec(path)?.[1]));
  const files: WorkspaceFile[] = [];
  const lost: Note[] = [];
  for (const path of skillFolders(folder, document, agent).flatMap(foldersIn)) {
    const name = basename(path);
    if (taken.has(name)) continue;
    const found = listFolder(agent.id, realpathSync(path), [folder]);
    if (!found.files.some((file) => basename(file.path) === "SKILL.md")) continue;
    taken.add(name);
    files.push(...found.files.map((file) => ({ ...file, path: `skills/${name}/${file.path}` })));
    lost.push(...found.lost);
  }
  return { files, lost };
}
