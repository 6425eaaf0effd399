import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";

let keeper: Socket | undefined;

function startKeeper(): Socket {
  const child = spawn(process.execPath, [join(import.meta.dirname, "keeper.js")], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  return (child.stdin as Socket).unref().on("error", () => {});
}

/** Has a process group killed if this process dies without ending it. The result takes that back. */
export function killIfOrphaned(group: number): () => void {
  keeper ??= startKeeper();
  keeper.write(`+${group}\n`);
  return () => keeper?.write(`-${group}\n`);
}
