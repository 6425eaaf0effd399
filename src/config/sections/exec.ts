import { z } from "zod";
import { flag, oneOf, section } from "../keys.ts";

/** Who may run commands, in both of OpenClaw's spellings. An agent may have its own. */
export const execAccessSchema = z.object({
  mode: oneOf(
    ["deny", "allowlist", "ask", "auto", "full"],
    "`deny` removes `exec`; `ask` and `auto` have a person approve every call. `allowlist` is refused.",
  ),
  security: oneOf(["deny", "allowlist", "full"], "With `ask`, the older spelling of `mode`."),
  ask: oneOf(["off", "on-miss", "always"], "When a person approves a call."),
});
export type ExecAccess = z.infer<typeof execAccessSchema>;

export const execSchema = execAccessSchema.extend({
  timeoutSeconds: z.number().min(0).optional().describe("A command's time when the call names none. 0 is the most."),
  timeoutSec: z.number().min(0).optional().describe("The older name of `timeoutSeconds`."),
  applyPatch: section({
    enabled: z.boolean().default(true).describe("Whether `apply_patch` exists."),
    workspaceOnly: flag("Has no effect: a patch never leaves the workspace."),
  }),
});
