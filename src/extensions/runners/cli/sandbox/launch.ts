import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { killIfOrphaned } from "../../../../cli/programs/orphans.ts";
import { messageOf } from "../../../../refusal.ts";
import type { Command } from "../../wire.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import type { OwnerSettings } from "../config.ts";
import { bubblewrapOptions, findProgram, HOME, type Layout, RUN } from "./bubblewrap.ts";
import { openPipe } from "./pipes.ts";
import { startProxy } from "./proxy.ts";

const PROXY_PORT = 3128;
const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/** The kernel's limit counts threads too. It backs up the runner's own count, which a burst can outrun. */
const THREADS_FOR_A_PROCESS = 8;

interface Options {
  copy: Pick<Layout, "files" | "home" | "temp">;
  settings: OwnerSettings;
  privateFolders: string[];
  signal: AbortSignal;
  note(note: string): void;
  defer: Defer;
}

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

function exported(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `export ${quoted(`${name}=${value}`)}`);
}

/** socat carries the sandbox's own loopback port to the proxy's socket. */
function proxyLines({ allowedHosts }: Command): string[] {
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  const direct = ["localhost", "127.0.0.1"]
    .filter((host) => !allowedHosts.some((it) => it.split(":")[0] === host))
    .join();
  return [
    `command -v socat >/dev/null || { echo "The runner needs socat to reach allowedHosts." >&2; exit 125; }`,
    `(socat -t 3600 TCP-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,reuseaddr,backlog=256 UNIX-CONNECT:${RUN}/proxy &>/dev/null </dev/null &)`,
    `until (: </dev/tcp/127.0.0.1/${PROXY_PORT}) 2>/dev/null; do sleep 0.005; done`,
    ...exported({
      http_proxy: url,
      https_proxy: url,
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
      no_proxy: direct,
      NO_PROXY: direct,
      NODE_USE_ENV_PROXY: "1",
    }),
  ];
}

/** The command's variables are set here, inside the sandbox: one such as `LD_PRELOAD` must not reach bubblewrap. */
function prelude(command: Command, settings: OwnerSettings, script: string): string {
  const run = `"$BASH" ${quoted(script)}`;
  return [
    "ulimit -c 0",
    ...(settings.sandbox ? [`ulimit -u ${settings.maxProcesses * THREADS_FOR_A_PROCESS} 2>/dev/null`] : []),
    `cd ${quoted(`./${command.workdir}`)} 2>/dev/null || { echo "The workdir is no folder." >&2; exit 125; }`,
    ...(settings.sandbox && command.allowedHosts.length > 0 ? proxyLines(command) : []),
    // `cat` turns the socket that Node gives into a pipe, which /dev/stdin needs. Its end would confuse `script`.
    ...(command.takesInput && !command.pty ? ["exec < <(exec cat)"] : []),
    ...exported(command.env),
    command.pty
      ? `SHELL=$BASH exec script -qefc ${quoted(`exec "$SHELL" ${quoted(script)}`)} /dev/null`
      : `exec ${run}`,
  ].join("\n");
}

function temporaryFolder(defer: Defer): string {
  const path = mkdtempSync(join(tmpdir(), "covey-run-"));
  defer(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** The `PATH` that a command is given. */
export function commandPath({ sandbox, readOnlyPaths }: OwnerSettings): string {
  return sandbox ? [...readOnlyPaths.map((it) => join(it, "bin")), SYSTEM_PATH].join(":") : (process.env.PATH ?? "");
}

/** Starts a command in a process group of its own. */
export async function launch(
  command: Command,
  { copy, settings, privateFolders, signal, note, defer }: Options,
): Promise<{ child: ChildProcess; pid: number; stdout: Readable; stderr: Readable }> {
  // The path of a Unix socket must be short.
  const run = temporaryFolder(defer);
  const { sandbox, allowedHosts: ownersHosts } = settings;
  const seenAs = sandbox ? RUN : run;
  writeFileSync(join(run, "script"), command.script);
  writeFileSync(join(run, "start"), prelude(command, settings, `${seenAs}/script`));
  if (sandbox && command.allowedHosts.length > 0)
    defer(await startProxy(join(run, "proxy"), { ...command, ownersHosts }, note));

  const places = sandbox ? { HOME, TMPDIR: "/tmp", USER: "covey" } : { HOME: copy.home, TMPDIR: copy.temp };
  const env = {
    PATH: commandPath(settings),
    ...places,
    LANG: "C.UTF-8",
    TERM: command.pty ? "xterm" : "dumb",
    PAGER: "cat",
    GIT_TERMINAL_PROMPT: "0",
  };
  const { files, home, temp } = copy;
  const options = sandbox ? [...bubblewrapOptions(settings, { files, home, temp, run, privateFolders }), "bash"] : [];
  const program = findProgram(sandbox ? "bwrap" : "bash");
  if (!program) throw new Error(`There is no ${sandbox ? "bwrap" : "bash"} on the PATH.`);
  signal.throwIfAborted();
  const stdout = openPipe(join(run, "stdout"), defer);
  const stderr = openPipe(join(run, "stderr"), defer);
  const stdio: StdioOptions = [command.takesInput ? "pipe" : "ignore", stdout.fd, stderr.fd];
  const child = spawn(program, [...options, "--norc", `${seenAs}/start`], { cwd: files, env, stdio, detached: true });
  for (const { fd } of [stdout, stderr]) closeSync(fd);
  const { pid } = child;
  if (!pid) throw (await once(child, "error"))[0];
  if (!sandbox) defer(killIfOrphaned(pid));
  return { child, pid, stdout: stdout.output, stderr: stderr.output };
}

const EMPTY: Command = {
  script: "",
  workdir: "",
  env: {},
  timeoutMs: 0,
  takesInput: false,
  pty: false,
  allowedHosts: [],
  allowPrivate: false,
};

/** Runs an empty command, and throws if this machine cannot put one into a sandbox. */
export async function checkSandbox(settings: OwnerSettings, privateFolders: string[]): Promise<void> {
  if (!settings.sandbox) return;
  try {
    if (process.platform !== "linux") throw new Error("The sandbox, bubblewrap, needs Linux.");
    await withCleanUp(async (defer) => {
      const folder = temporaryFolder(defer);
      const copy = { files: folder, home: folder, temp: folder };
      const { signal } = new AbortController();
      const { child, stderr } = await launch(EMPTY, { copy, settings, privateFolders, signal, note() {}, defer });
      const [complaint, [code]] = await Promise.all([text(stderr), once(child, "exit")]);
      if (code !== 0) throw new Error(complaint.trim());
    });
  } catch (error) {
    throw new Error(
      `This machine has no sandbox for commands: ${messageOf(error)}\nInstall bubblewrap and socat on Linux. To let agents run any program with all your rights instead, pass --no-sandbox, or write sandbox: false in runner.json5.`,
    );
  }
}
