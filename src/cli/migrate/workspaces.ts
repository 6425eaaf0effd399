import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { defaultAgentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { fillSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { messageOf } from "../../refusal.ts";
import { isInside, locate } from "./files.ts";
import type { Note } from "./note.ts";

export interface WorkspaceFile {
  agentId: string;
  /** Within the workspace, with forward slashes. */
  path: string;
  source: string;
  bytes: number;
  executable?: true;
  /** The content, where `source` is a database and not the file itself. */
  text?: string;
}

const TOOLING = [".git", ".openclaw", "node_modules", ".venv", "__pycache__", ".DS_Store"];
const CREDENTIALS = /^(?:\.env(?:\..*)?|\.ssh|\.npmrc|\.netrc|auth-profiles\.json|openclaw\.json.*|.*\.(?:pem|key))$/;

/** The files in a folder that an agent may have, without those in the folders `skipped`. */
export function listFolder(agentId: string, root: string, skipped: string[]): { files: WorkspaceFile[]; lost: Note[] } {
  const files: WorkspaceFile[] = [];
  const lost: Note[] = [];

  function walk(inner: string): void {
    for (const entry of readdirSync(join(root, inner), { withFileTypes: true })) {
      const path = inner + entry.name;
      const source = join(root, path);
      const leave = (note: string) => lost.push({ subject: source, note });
      if (TOOLING.includes(entry.name) || skipped.includes(source)) continue;
      if (CREDENTIALS.test(entry.name)) leave("It may hold credentials, and an agent could read it.");
      else if (entry.isDirectory()) walk(`${path}/`);
      else if (isFileWithin(root, source)) {
        const { size, mode } = statSync(source);
        if (size > limits.fileBytes) leave(`It is over a file's ${limits.fileBytes} bytes.`);
        else files.push({ agentId, path, source, bytes: size, ...(mode & 0o100 ? { executable: true } : {}) });
      } else leave("It is no plain file, or a link that leads out of the workspace.");
    }
  }

  walk("");
  return { files, lost };
}

/** The files of every agent's workspace, wherever OpenClaw would look for it. */
export function listWorkspaces(
  folder: string,
  config: Config,
  secrets: Record<string, string>,
): { files: WorkspaceFile[]; lost: Note[] } {
  const files: WorkspaceFile[] = [];
  const lost: Note[] = [];
  const roots = new Map<string, string>();

  function attempt(agentId: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      lost.push({ subject: `the workspace of ${agentId}`, note: messageOf(error) });
    }
  }

  for (const { id, workspace } of config.agents.list) {
    attempt(id, () => {
      const candidates = (workspace ? [workspace] : usualPlaces(config, id)).map((it) =>
        locate(folder, fillSecrets(it, { secrets })),
      );
      const root = candidates.find(existsSync);
      if (!root) throw new Error(`There is no folder ${candidates.join(" or ")}.`);
      if (realpathSync(root) === folder)
        throw new Error("It is OpenClaw's own folder, which holds credentials. Use covey files push.");
      roots.set(id, realpathSync(root));
    });
  }
  for (const [agentId, root] of roots) {
    attempt(agentId, () => {
      // A workspace may hold another agent's, or OpenClaw's own folder.
      const found = listFolder(agentId, root, [folder, ...roots.values()]);
      files.push(...found.files);
      lost.push(...found.lost);
    });
  }
  return { files, lost };
}

/** Versions differ in whether the default agent of several has the shared folder or one of its own. */
function usualPlaces(config: Config, agentId: string): string[] {
  const shared = config.agents.defaults.workspace;
  const own = [...(shared ? [join(shared, agentId)] : []), `workspace-${agentId}`];
  if (agentId !== defaultAgentId(config)) return own;
  return [...(config.agents.list.length > 1 ? own : []), shared ?? "workspace"];
}

function isFileWithin(root: string, path: string): boolean {
  return existsSync(path) && isInside(root, realpathSync(path)) && statSync(path).isFile();
}
