import { execFileSync } from "node:child_process";
import { constants, openSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import type { Defer } from "../clean-up.ts";

/**
 * A real pipe for a command's output. What Node calls one is a socket, on which `echo > /dev/stderr` fails.
 * The caller closes `fd` once the command has it.
 */
export function openPipe(path: string, defer: Defer): { output: Readable; fd: number } {
  execFileSync("mkfifo", [path]);
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const fd = openSync(path, constants.O_WRONLY);
  const output = new Socket({ fd: readFd, readable: true, writable: false });
  defer(() => output.destroy());
  return { output, fd };
}
