import { z } from "zod";

export const hooksSchema = z.object({
  enabled: z.boolean().default(false).describe("Whether `POST /hooks/agent` starts runs."),
  token: z.string().optional().describe("A key for hooks of the default tenant, under `covey dev` only."),
  allowedAgentIds: z.array(z.string()).optional().describe("The agents that a hook may run. Unset, or `*`, is all."),
  defaultSessionKey: z
    .string()
    .optional()
    .describe("The session of a hook that names none. Unset, each gets a new `hook:<id>`."),
  allowRequestSessionKey: z.boolean().default(false).describe("Whether a hook may name its session."),
  allowedSessionKeyPrefixes: z
    .array(z.string())
    .optional()
    .describe("What a session key that a hook names must start with."),
});
