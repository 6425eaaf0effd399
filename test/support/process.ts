import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { runningService } from "../../src/cli/local/state.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { addTenant, configText, tenantHelpers } from "./api.ts";
import { makeFolder, removeFolder } from "./folders.ts";
import { until } from "./until.ts";

const MAIN = join(packageRoot, "src/cli/main.ts");

interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** A command that runs the words after its own. */
  through?: string[];
  /** Another version's `src/cli/main.ts`. */
  main?: string;
}

/** The developer's own service and provider keys must not reach a test. */
export function cleanEnvironment() {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^COVEY_|_API_KEY$/.test(name)));
}

/** Starts the `covey` command in a process group of its own. `stdout` and `stderr` grow as it writes. */
export function startCli(args: string[], { cwd, env, through = [], main = MAIN }: CliOptions = {}) {
  const covey = [process.execPath, "--disable-warning=ExperimentalWarning", main];
  const [program, ...words] = [...through, ...covey, ...args];
  const child = spawn(program, words, { cwd, env: { ...cleanEnvironment(), ...env }, detached: true });
  const cli = {
    child,
    stdout: "",
    stderr: "",
    exited: once(child, "close").then(([code]) => code),
    /** Signals the whole group, as a terminal does, and gives the exit code. */
    kill(signal: NodeJS.Signals) {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
      return cli.exited;
    },
  };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      cli[stream] += text;
    });
  }
  return cli;
}

/** Runs the `covey` command to its end. */
export async function runCli(args: string[], { input, ...options }: CliOptions & { input?: string } = {}) {
  const cli = startCli(args, options);
  cli.child.stdin.end(input);
  return { code: await cli.exited, stdout: cli.stdout, stderr: cli.stderr };
}

interface Options {
  config?: object | string;
  /** The process's environment, where `covey dev` looks for secrets. */
  env?: Record<string, string>;
  args?: string[];
  /** Its working folder, which is removed on `close`. */
  folder?: string;
}

/** The real `covey dev`, in a folder of its own. */
export async function spawnCovey({ config, env, args = [], folder = makeFolder() }: Options = {}) {
  const stateFolder = join(folder, ".covey");
  const configPath = join(folder, "covey.json5");
  if (config) writeFileSync(configPath, configText(config));

  const start = async (port: string) => {
    const cli = startCli(["dev", "--port", port, ...args], { cwd: folder, env });
    await until(() => cli.stdout.includes("Covey is ready") || cli.child.exitCode !== null, 110_000);
    if (cli.child.exitCode !== null) throw new Error(`covey dev ended at once:\n${cli.stderr}`);
    return cli;
  };
  let dev = await start("0");
  const service = runningService(stateFolder);
  const { port } = new URL(service.url);
  const kill9 = async () => {
    await dev.kill("SIGKILL");
    await until(() => isFree(Number(port)));
  };

  return {
    ...tenantHelpers(service.url, "default", service.key, service.adminKey),
    folder,
    stateFolder,
    configPath,
    output: () => dev.stdout + dev.stderr,
    /** The whole lines of the log since the last call, which `output` then lacks. A long run keeps no more. */
    takeOutput() {
      const lines = dev.stderr.slice(0, dev.stderr.lastIndexOf("\n") + 1);
      dev.stderr = dev.stderr.slice(lines.length);
      return lines;
    },
    signal: (signal: NodeJS.Signals) => dev.kill(signal),
    tenant: (itsConfig?: object | string, options = {}) => addTenant(service, itsConfig, options),
    /** Another `covey` command, in the same folder. */
    cli: (words: string[], options = {}) => runCli(words, { cwd: folder, ...options }),
    kill9,
    async restart() {
      await kill9();
      dev = await start(port);
    },
    async close() {
      await dev.kill("SIGTERM");
      removeFolder(folder);
    },
  };
}

export function isFree(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => false,
      () => true,
    )
    .finally(() => socket.destroy());
}
