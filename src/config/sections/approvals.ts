import { z } from "zod";
import { limits } from "../../limits/index.ts";
import { mapOf } from "../keys.ts";
import { chatIdsSchema } from "./shared.ts";

export const approvalsSchema = z.object({
  tools: z.array(z.string()).default([]).describe("Tools that wait for a person: names, `group:` names or wildcards."),
  timeoutSeconds: z
    .number()
    .positive()
    .max(limits.approvalMs / 1000)
    .default(3 * 86_400)
    .describe("How long a call waits before it counts as denied."),
  approvers: mapOf(
    chatIdsSchema,
    "Who may decide in a chat, by channel. Unset, everyone who may use commands in that chat, but no end user.",
  ),
});
