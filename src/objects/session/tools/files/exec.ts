import { z } from "zod";
import { untilAborted } from "../../../../actor/time.ts";
import { limits } from "../../../../limits/index.ts";
import { type CommandResult, runCommand, stopCommand } from "../../../workspace/protocol.ts";
import { defineTool, type ToolResult, textResult } from "../tool.ts";
import { lowered } from "../warnings.ts";
import { ownWorkspace } from "./workspace.ts";

export const execTool = defineTool({
  name: "exec",
  description:
    "Run a script in a new, simulated bash in /workspace, with the usual text tools (grep, rg, sed, awk, jq, diff). " +
    "No network, git, python, node or packages. Only files in /workspace last.",
  parameters: z.object({
    command: z.string().max(limits.execScriptChars),
    workdir: z.string().optional(),
    env: z.record(z.string(), z.string()).optional(),
    timeoutSeconds: z.number().min(0).optional().describe(`At most ${limits.execSeconds}`),
  }),
  aliases: { timeout: "timeoutSeconds" },
  warnings: ({ timeoutSeconds }) => lowered("timeoutSeconds", timeoutSeconds, limits.execSeconds),
  repeatable: false,
  async execute({ command: script, workdir, env, timeoutSeconds }, { session, signal }) {
    const settings = session.config.tools.exec;
    const seconds = (timeoutSeconds ?? settings.timeoutSeconds ?? settings.timeoutSec) || Infinity;
    const timeoutMs = Math.ceil(Math.min(seconds, limits.execSeconds) * 1000);
    const workspace = ownWorkspace(session);
    const id = session.host.uuid();
    const command = { id, script, workdir, env, timeoutMs, by: session.state.key };
    try {
      return showResult(await untilAborted(signal, session.ask(workspace, runCommand, command, signal)));
    } finally {
      if (signal.aborted) void session.background(() => session.ask(workspace, stopCommand, { id }));
    }
  },
});

function showResult({ stdout, stderr, exitCode }: CommandResult): ToolResult {
  const output = [stdout, stderr].filter(Boolean).join(stdout.endsWith("\n") ? "" : "\n") || "(no output)";
  // The code comes first, since the end of a long result is cut.
  const text = exitCode === 0 ? output : `Exit code ${exitCode}\n${output}`;
  const details = { status: exitCode === 0 ? "completed" : "failed", exitCode, stdout, stderr };
  return { ...textResult(text, exitCode !== 0), details };
}
