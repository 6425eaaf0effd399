import { z } from "zod";
import { runnerOf } from "../../../config/runners.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { commandVariables } from "../../../objects/session/hooks.ts";
import { excerpt } from "../../../objects/session/outputs.ts";
import type { Session } from "../../../objects/session/session.ts";
import { ownWorkspace } from "../../../objects/session/tools/files/workspace.ts";
import { defineTool, errorResult } from "../../../objects/session/tools/tool.ts";
import { policyOf } from "../../../objects/session/tools/toolbox.ts";
import { lowered } from "../../../objects/session/tools/warnings.ts";
import { resolvePath } from "../../../objects/workspace/paths.ts";
import { settingsOf } from "../config.ts";
import { runnerLimits } from "../limits.ts";
import { hubAddress, startCommand } from "../protocol.ts";
import type { Command } from "../wire.ts";
import { processTool, waitMsOf } from "./process.ts";
import { addProcess, type Process, processesOf, waitFor } from "./processes.ts";

const DEFAULT_SECONDS = 1800;
const TITLE_CHARS = 80;
/** Time enough for a command that fails at once to say so in its own call. */
const BACKGROUND_MS = 100;

const envSchema = z
  .record(z.string(), z.string())
  .refine((env) => Object.keys(env).every((name) => /^[A-Za-z_]\w*$/.test(name)), "A name has only A-Z, 0-9 and _")
  .refine((env) => !Object.values(env).some((value) => value.includes("\0")), "A value cannot hold a NUL")
  .refine(
    (env) => JSON.stringify(env).length <= runnerLimits.runnerEnvChars,
    `The most is ${runnerLimits.runnerEnvChars} characters`,
  );

function describe({ config, state }: Session): string {
  const { allowedHosts } = settingsOf(config, runnerOf(config, state.agentId) ?? "");
  const network =
    allowedHosts.length > 0 ? `HTTP and HTTPS reach only: ${allowedHosts.join(", ")}` : "It has no network";
  return (
    "Run a bash script on a real machine, with the programs that it has, such as git. It starts in the workspace. " +
    `${network}. Each call is a new shell: files last, but variables, the directory and jobs started with & do not. ` +
    "The call waits for the command's end, so start a server with background."
  );
}

export const execTool = defineTool({
  name: "exec",
  description: describe,
  parameters: z.object({
    command: z.string().max(limits.execScriptChars),
    workdir: z.string().optional(),
    env: envSchema.optional(),
    timeoutSeconds: z.number().min(0).optional().describe(`At most ${runnerLimits.runnerCommandSeconds}.`),
    background: z.boolean().optional().describe("Return at once, with a sessionId for the process tool."),
    yieldMs: z.number().min(0).optional().describe("Go to the background if it has not ended by then."),
    pty: z.boolean().optional().describe("Give it a terminal."),
  }),
  aliases: { timeout: "timeoutSeconds" },
  warnings: ({ timeoutSeconds }) => lowered("timeoutSeconds", timeoutSeconds, runnerLimits.runnerCommandSeconds),
  // The order leaves in the transaction that suspends the call, so no restart can lose or repeat it.
  apply({ command: script, workdir = "", env = {}, timeoutSeconds, background, yieldMs, pty = false }, call) {
    const { session } = call;
    const { config, state, tenant, host } = session;
    const runner = runnerOf(config, state.agentId);
    if (!runner) return errorResult("The config no longer names a runner, so the command was not run.");
    if (processesOf(session).filter(({ ending }) => !ending).length >= runnerLimits.sessionCommands) {
      return errorResult(`${runnerLimits.sessionCommands} commands of this session are running. End one with process.`);
    }
    const settings = config.tools.exec;
    const seconds = (timeoutSeconds ?? settings.timeoutSeconds ?? settings.timeoutSec ?? DEFAULT_SECONDS) || Infinity;
    const afterMs = background ? BACKGROUND_MS : yieldMs || settings.backgroundMs;
    // Without `process`, nothing could follow a command into the background.
    const question = afterMs && policyOf(session)(processTool).allowed ? { waitMs: waitMsOf(afterMs) } : undefined;
    const command: Command = {
      script,
      workdir: resolvePath(workdir),
      env,
      configuredEnv: Object.assign({}, ...session.emit(commandVariables, undefined)),
      timeoutMs: Math.ceil(Math.min(seconds, runnerLimits.runnerCommandSeconds) * 1000),
      takesInput: question !== undefined && Boolean(background || yieldMs || pty),
      pty,
      allowedHosts: settingsOf(config, runner).allowedHosts,
      allowPrivate: tenant.allowPrivateUrls,
    };
    const started: Process = {
      id: host.uuid().replaceAll("-", "").slice(-12),
      runner,
      title: excerpt(hideSecrets(script, tenant), TITLE_CHARS),
      startedAtMs: host.now(),
      isListed: false,
      takesInput: command.takesInput,
      notifies: call.inTurn && state.role === "main" && settings.notifyOnExit !== false,
      route: session.run?.route,
      questions: 0,
      waiters: [],
    };
    if (!session.exists) session.update({});
    addProcess(session, started);
    session.send(hubAddress(runner), startCommand, { id: started.id, command, workspace: ownWorkspace(session) });
    return waitFor(call, started, question);
  },
});
