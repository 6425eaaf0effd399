import { Bash, type CommandName, getCommandNames, MountableFs } from "just-bash/browser";
import type { Host } from "../../../actor/host.ts";
import { limits } from "../../../limits/index.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { MOUNT, resolvePath } from "../paths.ts";
import type { Command, CommandResult } from "../protocol.ts";
import type { Store } from "../store.ts";
import { WorkspaceFileSystem } from "./file-system.ts";
import { openFileInEachRound } from "./loops.ts";
import { Pacer } from "./pace.ts";
import { ScratchFileSystem } from "./scratch.ts";

/** They need Node, or a DOM. */
const BROKEN_IN_WORKERS = ["tar", "yq", "xan", "sqlite3", "html-to-markdown"];
/** Advice for the library's user, which a model cannot follow. */
const ADVICE = /, increase executionLimits\.\w+/g;

/** Runs one script in a new shell. Only what it does below the mount point outlasts it. */
export async function runBash(
  host: Host,
  store: Store,
  command: Command,
  controller: AbortController,
): Promise<CommandResult> {
  const workdir = resolvePath(command.workdir ?? "");
  if (!store.find(workdir)?.isFolder) throw new Refusal(404, "not_found", `The workdir ${workdir} is not a folder.`);
  const pacer = new Pacer(host, controller);
  const mounts = [{ mountPoint: MOUNT, filesystem: new WorkspaceFileSystem(store) }];
  const bash = new Bash({
    fs: pacer.pace(new MountableFs({ base: new ScratchFileSystem(), mounts })),
    cwd: workdir ? `${MOUNT}/${workdir}` : MOUNT,
    env: { HOME: MOUNT, ...command.env },
    commands: getCommandNames().filter((name) => !BROKEN_IN_WORKERS.includes(name)) as CommandName[],
    sleep: (delayMs) => pacer.sleep(delayMs),
    // The one callback that the shell makes for every command, and for every step of `awk`, `sed` and `jq`.
    coverage: { hit: () => pacer.stopIfHogging() },
    // It patches globals, which the other objects of this isolate share.
    defenseInDepth: false,
    // A Worker's clock stands still while it computes, so only the counts can end a busy loop.
    executionLimitProfile: "hardened",
    executionLimits: {
      maxCommandCount: limits.execCommands,
      maxLoopIterations: limits.execSteps,
      maxAwkIterations: limits.execSteps,
      maxJqIterations: limits.execSteps,
      maxArrayElements: limits.execSteps,
      maxWorkUnits: 10 * limits.execSteps,
      maxExecutionTimeMs: command.timeoutMs,
      maxOutputSize: limits.execOutputBytes,
      maxStringLength: limits.execOutputBytes,
      maxLiveBytes: 4 * limits.execOutputBytes,
    },
  });
  openFileInEachRound(bash);
  try {
    const { stdout, stderr, exitCode } = await bash.exec(command.script, {
      signal: controller.signal,
      rawScript: true,
    });
    return { stdout, stderr: stderr.replace(ADVICE, ""), exitCode };
  } catch (error) {
    // A redirection that the file system refuses ends the whole script.
    return { stdout: "", stderr: `bash: ${messageOf(error)}\n`, exitCode: 1 };
  }
}
