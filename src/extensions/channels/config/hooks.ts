import { z } from "zod";
import { list, text } from "../../../config/keys.ts";

export const hooksSchema = z.object({
  enabled: z.boolean().default(false).describe("Whether `POST /hooks/agent` starts runs."),
  token: text("A key for hooks of the default tenant, under `covey dev` only."),
  allowedAgentIds: list("The agents that a hook may run. Unset, or `*`, is all."),
  defaultSessionKey: text("The session of a hook that names none. Unset, each gets a new `hook:<id>`."),
  allowRequestSessionKey: z.boolean().default(false).describe("Whether a hook may name its session."),
  allowedSessionKeyPrefixes: list("What a session key that a hook names must start with."),
});
