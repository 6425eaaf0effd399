// The known ways in which this shell differs from bash without saying so:
// - The parts of a pipe run one after another, and a command with `&` runs to its end first.
// - Arithmetic is not checked for 2^53, and its bit operations have 32 bits, in two places: an assignment to a
//   `declare -i` variable, and an expression that is itself the value of a variable. In an expression that is pasted
//   together, such as `$a $operator $b`, only the result is checked.
// - After an error in arithmetic, the rest of the line still runs.
// - With `2>&1`, the errors of `awk`, of `jq` and of a function from a sourced file come after their output. Other
//   errors keep their place.
// - `set` and `declare` also list the shell's own variables and functions, whose names start with `__`.
// - Owners, link counts and the sizes of folders are made up.
import { Bash, MountableFs } from "just-bash/browser";
import type { Surroundings } from "../../../compute/job.ts";
import { limits } from "../../../limits/index.ts";
import { messageOf } from "../../../refusal.ts";
import { MOUNT } from "../paths.ts";
import { toBytes } from "../shell/bytes.ts";
import { WorkspaceFileSystem } from "../shell/file-system.ts";
import { HELPERS } from "../shell/helpers.ts";
import { Pacer } from "../shell/pace.ts";
import { commandsOf, LIBRARY_COMMANDS } from "../shell/programs/index.ts";
import { rewriter } from "../shell/rewrite.ts";
import { ScratchFileSystem } from "../shell/scratch.ts";
import type { ShellServices, Stream } from "../shell/services.ts";

export interface Script {
  script: string;
  /** A folder of the workspace. */
  workdir: string;
  env?: Record<string, string> | undefined;
}

/** Advice for the library's user, which a model cannot follow. */
const ADVICE = /, increase executionLimits\.\w+/g;
const REFUSED = 2;

function after(delayMs: number, callback: () => void): () => void {
  const timer = setTimeout(callback, delayMs);
  return () => clearTimeout(timer);
}

/** Runs one script in a new shell, and gives its exit code. Only what it does below the mount point outlasts it. */
export default async function runScript(
  { script, workdir, env }: Script,
  { services, signal: outer, sharedHost }: Surroundings<ShellServices>,
): Promise<number> {
  const controller = new AbortController();
  const signal = AbortSignal.any([outer, controller.signal]);
  const refuse = (what: string): void =>
    controller.abort(`${what} is not supported in this simulated shell. The script was stopped.`);
  const print = async (stream: Stream, text: string): Promise<void> => {
    if (text !== "" && !signal.aborted) await services.print(stream, toBytes(text).toString());
  };
  const workspace = new WorkspaceFileSystem(services, signal);
  const pacer = new Pacer(sharedHost ?? { after }, signal);
  const fs = new MountableFs({
    base: new ScratchFileSystem(print, refuse),
    mounts: [{ mountPoint: MOUNT, filesystem: workspace }],
  });
  const plugin = rewriter({ pausesLoops: sharedHost !== undefined });
  const bash = new Bash({
    fs: sharedHost ? pacer.pace(fs) : fs,
    cwd: workdir ? `${MOUNT}/${workdir}` : MOUNT,
    env: { HOME: MOUNT, ...env },
    commands: LIBRARY_COMMANDS,
    customCommands: commandsOf({ ...HELPERS, ...plugin.programs }, sharedHost && pacer, refuse),
    sleep: (delayMs) => pacer.sleep(delayMs).then(() => workspace.forget()),
    // It patches globals, which the other objects of an isolate share.
    defenseInDepth: false,
    // A Worker's clock stands still while it computes, so only the counts can end a busy loop there.
    executionLimitProfile: "hardened",
    executionLimits: {
      maxCommandCount: limits.execCommands,
      maxLoopIterations: limits.execSteps,
      maxArrayElements: limits.execSteps,
      maxWorkUnits: 10 * limits.execSteps,
      maxExecutionTimeMs: 2 * limits.execSeconds * 1000,
      maxOutputSize: 4 * limits.execOutputBytes,
      maxStringLength: limits.execOutputBytes,
      maxLiveBytes: 4 * limits.execOutputBytes,
    },
  });
  bash.registerTransformPlugin(plugin);
  const { stdout, stderr, exitCode } = await bash
    .exec(script, { signal, rawScript: true })
    // A redirection that the file system refuses ends the whole script.
    .catch((error) => {
      refuse(`bash: ${messageOf(error)}\nbash: going on after this`);
      return { stdout: "", stderr: "", exitCode: REFUSED };
    });
  await print("stdout", stdout);
  await print("stderr", stderr.replace(ADVICE, ""));
  if (!controller.signal.aborted) return exitCode;
  await services.print("stderr", `${controller.signal.reason}\n`);
  return REFUSED;
}
