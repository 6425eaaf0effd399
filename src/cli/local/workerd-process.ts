import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type WorkerConfig, writeConfig } from "./workerd-config.ts";

/** Windows cannot pause a process or ask it to end. It does end a child with its parent. */
export const HAS_SIGNALS = process.platform !== "win32";

/** Addresses in the program, which only its makers can read. */
const NATIVE_STACK = /\nstack:( \S*@[0-9a-f]+| [0-9a-f]+)+/;

export interface ProcessOptions extends WorkerConfig {
  host: string;
  /** 0 picks a free port. */
  port: number;
  /** Keeps a terminal's Ctrl-C from workerd, which would end at once. */
  isDetached?: boolean;
  onLog(line: string): void;
}

interface Workerd {
  child: ChildProcess;
  port: number;
  /** Gives the signal or the exit code. */
  ended: Promise<string>;
}

export function hostAndPort(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Starts one workerd, and waits until it listens. */
export async function spawnWorkerd(options: ProcessOptions): Promise<Workerd> {
  const folder = mkdtempSync(join(tmpdir(), "covey-workerd-"));
  try {
    const { file, env } = writeConfig(folder, options);
    const address = hostAndPort(options.host, options.port);
    const program: string = createRequire(import.meta.url)("workerd").default;
    const child = spawn(program, ["serve", file, `--socket-addr=http=${address}`, "--control-fd=3"], {
      env: { ...process.env, TZ: "UTC", ...env },
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      detached: HAS_SIGNALS && options.isDetached,
      windowsHide: true,
    });
    await once(child, "spawn");
    if (HAS_SIGNALS) endWithThisProcess(child);
    return await listening(child, options.onLog);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function listening(child: ChildProcess, onLog: ProcessOptions["onLog"]): Promise<Workerd> {
  const [, stdout, stderr, control] = child.stdio as unknown as [null, Readable, Readable, Readable];
  const early: string[] = [];
  let log = (line: string): void => void early.push(line);
  for (const input of [stdout, stderr]) createInterface({ input }).on("line", (line) => log(messageIn(line)));
  const ended = once(child, "close").then(([code, signal]) => signal ?? `exit code ${code}`);

  const report = once(createInterface({ input: control }), "line");
  const outcome = await Promise.race([report, ended]);
  if (typeof outcome === "string") throw new Error(`workerd did not start (${outcome}).\n${early.join("\n")}`.trim());
  log = onLog;
  for (const line of early) onLog(line);
  return { child, port: JSON.parse(outcome[0]).port, ended };
}

/** workerd wraps what is logged in JSON, but not the last words of a crash. */
function messageIn(line: string): string {
  try {
    return JSON.parse(line).message.replace(NATIVE_STACK, "");
  } catch {
    return line;
  }
}

/** A shell waits on a pipe from this process. The pipe closes even after `kill -9`, when no handler here would run. */
function endWithThisProcess(child: ChildProcess): void {
  const watcher = spawn("/bin/sh", ["-c", 'read -r _; kill -9 "$0"', String(child.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // An image without a shell is a container, whose processes all end together.
  watcher.on("error", () => {});
  child.once("exit", () => watcher.kill("SIGKILL"));
}
