import { z } from "zod";
import { flag, oneOf, section } from "../keys.ts";

export const RUNNER_NAME_RULE = "must be 1 to 64 of a-z, 0-9, _ and -";
export const runnerName = z.string().regex(/^[a-z0-9_-]{1,64}$/, `it ${RUNNER_NAME_RULE}`);

/** Who may run commands, in both of OpenClaw's spellings. An agent may have its own. */
const execAccessSchema = z.object({
  mode: oneOf(
    ["deny", "allowlist", "ask", "auto", "full"],
    "`deny` removes `exec`; `ask` and `auto` have a person approve every call. `allowlist` is refused.",
  ),
  security: oneOf(
    ["deny", "allowlist", "full"],
    "The older spelling of `mode`, together with `ask`. `deny` removes `exec`.",
  ),
  ask: oneOf(
    ["off", "on-miss", "always"],
    "With `always`, a person approves every call. `on-miss` does the same, unless `security` is `full`.",
  ),
});
export type ExecAccess = z.infer<typeof execAccessSchema>;

export const agentExecSchema = execAccessSchema.extend({
  runner: runnerName
    .optional()
    .describe("The [runner](runners.md) that runs commands. The default is the simulated shell."),
});

export const execSchema = agentExecSchema.extend({
  backgroundMs: z
    .number()
    .min(0)
    .optional()
    .describe("On a runner, a command goes to the background after this time. Unset, it stays in the foreground."),
  notifyOnExit: z.boolean().optional().describe("`false` starts no turn when a background command ends."),
  timeoutSeconds: z
    .number()
    .min(0)
    .optional()
    .describe("How long a command may run, unless its call says otherwise. 0 gives it the longest time allowed."),
  timeoutSec: z.number().min(0).optional().describe("The older name of `timeoutSeconds`."),
  applyPatch: section({
    enabled: z.boolean().default(true).describe("Whether `apply_patch` exists."),
    workspaceOnly: flag("Has no effect: a patch never leaves the workspace."),
  }),
});
