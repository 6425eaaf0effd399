import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk";
import { oneLine } from "../../../cli/format.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { redactCredentials } from "../../../text/redact.ts";
import { acpLimits } from "../limits.ts";
import type { HarnessConfig } from "./config.ts";

const KEPT_CHARS = 8000;
const SHOWN_CHARS = 600;
const POLL_MS = 20;

export interface Harness {
  pid: number | undefined;
  stream: Stream;
  /** Resolves when its own process has ended, with the way that it did. */
  exited: Promise<string>;
  /** The end of what it wrote to stderr, without credentials. */
  lastWords(): string;
  /** Ends it and all that it started, and resolves when they are gone. */
  stop(): Promise<void>;
}

/** Gives the input of a process that kills the harnesses if the bridge dies without doing so. */
export function startKeeper(): Writable {
  const keeper = spawn(process.execPath, [join(import.meta.dirname, "keeper.js")], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return keeper.stdin.on("error", () => {});
}

/** Tells whether the group has a process left. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function endGroup(pid: number): Promise<void> {
  const untilMs = Date.now() + acpLimits.harnessGraceMs;
  signalGroup(pid, "SIGTERM");
  while (signalGroup(pid, 0) && Date.now() < untilMs) await sleep(POLL_MS);
  signalGroup(pid, "SIGKILL");
}

/** Starts a harness, with no shell, in a process group of its own. It inherits neither Covey's keys nor the token. */
export function startHarness({ command, args, cwd, env }: HarnessConfig, token: string, keeper: Writable): Harness {
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => !name.startsWith("COVEY_") && value !== token,
  );
  const child = spawn(command, args, { cwd, env: { ...Object.fromEntries(inherited), ...env }, detached: true });
  const { pid } = child;
  if (pid) keeper.write(`+${pid}\n`);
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
    await endGroup(pid);
    await exited;
    // A process that has left the group can hold these open, and must not keep the bridge from exiting.
    for (const pipe of [child.stdout, child.stderr]) (pipe as Socket).unref();
    keeper.write(`-${pid}\n`);
  };
  let stopped: Promise<void> | undefined;
  return {
    pid,
    exited,
    stream: ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>, {
      maxMessageBytes: acpLimits.harnessMessageBytes,
    }),
    lastWords: () => {
      const { text } = redactCredentials(hideSecrets(stderr, { secrets: env, granted: {} }));
      return oneLine(text.slice(-SHOWN_CHARS), SHOWN_CHARS);
    },
    stop: () => (stopped ??= stop()),
  };
}
