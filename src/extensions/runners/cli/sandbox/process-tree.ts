import { readdirSync, readFileSync } from "node:fs";
import type { OwnerSettings } from "../config.ts";

const WATCH_MS = 200;

/** A process may be gone at any moment, and only Linux has these files. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function threadsOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** A process and those below it, as far as one more than `most`. In a sandbox, none can leave the tree. */
function treeOf(root: number, most: number): number[] {
  const pids = [root];
  for (const pid of pids) {
    if (pids.length > most) break;
    const children = threadsOf(pid).flatMap((thread) => read(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
    pids.push(...children.map(Number));
  }
  return pids;
}

function kilobytes(text: string, ...fields: string[]): number {
  return fields.reduce((sum, field) => sum + Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0), 0);
}

function usesMoreThan(pids: number[], megabytes: number): boolean {
  const resident = (pid: number): number => kilobytes(read(`${pid}/status`), "RssAnon", "RssShmem", "VmSwap");
  // This one counts shared pages once, and is slow.
  const share = (pid: number): number => kilobytes(read(`${pid}/smaps_rollup`), "Pss", "SwapPss") || resident(pid);
  return [resident, share].every((measure) => pids.reduce((sum, pid) => sum + measure(pid), 0) > megabytes * 1024);
}

/** Calls `exceeded` when the tree as a whole has too many processes, or too much memory. */
export function watchTree(
  root: number,
  { maxProcesses, maxMemoryMb }: OwnerSettings,
  exceeded: (message: string) => void,
): NodeJS.Timeout {
  return setInterval(() => {
    const pids = treeOf(root, maxProcesses);
    if (pids.length > maxProcesses) exceeded(`The command had over ${maxProcesses} processes, and was ended.`);
    else if (usesMoreThan(pids, maxMemoryMb))
      exceeded(`The command used over ${maxMemoryMb} MB of memory, and was ended.`);
  }, WATCH_MS);
}

/** The kernel ends a whole sandbox with its first process. Without one, this ends what can still be found. */
export function killTree(root: number, isAlive: boolean): void {
  for (const pid of [...(isAlive ? treeOf(root, 10_000) : []), -root]) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  }
}
