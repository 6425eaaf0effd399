import { limits } from "../../../../limits/index.ts";
import { resolvePath } from "../../../../objects/workspace/paths.ts";
import type { Listed } from "../../file-wire.ts";
import { runnerLimits } from "../../limits.ts";
import { causeOf, type Stats, type Tree } from "./tree.ts";

/** Folders that a program can make again, by their name or by a file in them. */
const CACHE_NAMES = ["node_modules", "__pycache__"];
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

export interface Scan {
  /** What belongs in the workspace, each folder before its content. */
  found: Map<string, Stats>;
  /** What stays on the runner, with the reason. */
  kept: Map<string, string>;
  /** Folders whose content is unknown, and so must not be taken for deleted. */
  unread: string[];
}

export const TOO_LARGE = `over ${runnerLimits.runnerFileBytes} bytes`;

function whyKept(path: string, stats: Stats, isKnown: boolean): string | undefined {
  if (!stats.isFile() && !stats.isDirectory()) return stats.isSymbolicLink() ? "a link" : "no regular file";
  // A workspace can hold a slightly larger file than a runner can send, and that one must not look deleted.
  if (stats.size > (isKnown ? limits.fileBytes : runnerLimits.runnerFileBytes)) return TOO_LARGE;
  try {
    return resolvePath(path) === path ? undefined : "a name that a workspace cannot hold";
  } catch {
    return "a path that a workspace cannot hold";
  }
}

/** Inside a cache it looks only at what the workspace has, which is what `isKnown`. */
export function scan(tree: Tree, isKnown: (path: string) => boolean): Scan {
  const result: Scan = { found: new Map(), kept: new Map(), unread: [] };
  const visit = (path: string, stats: Stats | undefined, inCache: boolean): void => {
    if (inCache && !isKnown(path)) return;
    const reason = stats
      ? whyKept(path, stats, isKnown(path))
      : path.includes("\ufffd")
        ? "a name that is not UTF-8"
        : undefined;
    if (reason) result.kept.set(path, reason);
    if (reason || !stats) return;
    const entries = stats.isDirectory() ? list(path) : [];
    const isCache =
      stats.isDirectory() &&
      (CACHE_NAMES.includes(path.slice(path.lastIndexOf("/") + 1)) ||
        entries.some(([name]) => CACHE_MARKS.includes(name)));
    if (isCache) result.kept.set(path, "dependencies or a cache");
    if (isCache && !isKnown(path)) return;
    result.found.set(path, stats);
    // A new folder with more than this cannot fit, and the rest of it would only fill the runner's memory.
    const most = isKnown(path) ? Infinity : result.found.size + limits.workspaceEntries;
    for (const [name, inner] of entries) {
      if (result.found.size < most) visit(`${path}/${name}`, inner, inCache || isCache);
    }
  };
  const list = (folder: string): ReturnType<Tree["list"]> => {
    try {
      return tree.list(folder);
    } catch (error) {
      result.unread.push(folder);
      result.kept.set(folder, `unreadable, ${causeOf(error)}`);
      return [];
    }
  };
  for (const [name, stats] of tree.list("")) visit(name, stats, false);
  return result;
}

/** A new folder that does not fit into the workspace stays on the runner as a whole, so that it does not fill it. */
export function keepWhatOverflows({ found, kept }: Scan, remote: Listed[], isKnown: (path: string) => boolean): void {
  const groups = new Map<string, string[]>();
  let top: string | undefined;
  for (const path of found.keys().filter((it) => !isKnown(it))) {
    if (top === undefined || !path.startsWith(`${top}/`)) top = path;
    groups
      .set(top, groups.get(top) ?? [])
      .get(top)
      ?.push(path);
  }
  const staying = remote.filter(({ path }) => found.has(path) === isKnown(path));
  let entries = limits.workspaceEntries - staying.length;
  let bytes = limits.workspaceBytes - staying.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  for (const [path, members] of [...groups].sort(([, a], [, b]) => a.length - b.length)) {
    const size = members.reduce((sum, it) => sum + Number(found.get(it)?.isFile() ? found.get(it)?.size : 0), 0);
    if (members.length <= entries && size <= bytes) {
      entries -= members.length;
      bytes -= size;
    } else {
      kept.set(path, "more than the workspace has room for");
      for (const member of members) found.delete(member);
    }
  }
}
