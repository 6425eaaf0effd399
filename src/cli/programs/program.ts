import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { hideSecrets } from "../../config/secrets.ts";
import { redactCredentials } from "../../text/redact.ts";
import { oneLine } from "../format.ts";
import type { ProgramConfig } from "./config.ts";
import { killIfOrphaned } from "./orphans.ts";

const KEPT_CHARS = 8000;
const SHOWN_CHARS = 600;
const POLL_MS = 20;

export interface Program {
  pid: number | undefined;
  stdin: Writable;
  stdout: Readable;
  /** Resolves when its own process has ended, with the way that it did. */
  exited: Promise<string>;
  /** The end of what it wrote to stderr, without credentials. */
  lastWords(): string;
  /** Ends it and all that it started, and resolves when they are gone. */
  stop(): Promise<void>;
}

export function logLine(line: string): void {
  console.error(`${new Date().toISOString()} ${oneLine(line, 1000)}`);
}

/** Tells whether the group has a process left. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function endGroup(pid: number, graceMs: number): Promise<void> {
  const untilMs = Date.now() + graceMs;
  signalGroup(pid, "SIGTERM");
  while (signalGroup(pid, 0) && Date.now() < untilMs) await sleep(POLL_MS);
  signalGroup(pid, "SIGKILL");
}

/** Starts a program, with no shell, in a process group of its own. It inherits neither Covey's keys nor `token`. */
export function startProgram({ command, args, cwd, env }: ProgramConfig, graceMs: number, token?: string): Program {
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => !name.startsWith("COVEY_") && value !== token,
  );
  const child = spawn(command, args, { cwd, env: { ...Object.fromEntries(inherited), ...env }, detached: true });
  const { pid } = child;
  const forget = pid ? killIfOrphaned(pid) : undefined;
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_CHARS);
  });
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`could not be started (${error.message})`));
    child.on("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
  });
  const stop = async (): Promise<void> => {
    if (!pid) return;
    child.stdin.end();
    await endGroup(pid, graceMs);
    await exited;
    // A process that has left the group can hold these open, and must not keep this process from exiting.
    for (const pipe of [child.stdout, child.stderr]) (pipe as Socket).unref();
    forget?.();
  };
  let stopped: Promise<void> | undefined;
  return {
    pid,
    exited,
    stdin: child.stdin,
    stdout: child.stdout,
    lastWords: () => {
      const { text } = redactCredentials(hideSecrets(stderr, { secrets: env, granted: {} }));
      return oneLine(text.slice(-SHOWN_CHARS), SHOWN_CHARS);
    },
    stop: () => (stopped ??= stop()),
  };
}
