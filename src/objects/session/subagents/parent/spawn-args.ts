import { z } from "zod";
import { budgetSchema, thinkingSchema } from "../../../../config/schema.ts";
import { limits } from "../../../../limits/index.ts";

const names = z.array(z.string().max(200)).max(200).optional();

export const spawnArgsSchema = z.object({
  task: z.string().trim().min(1).max(limits.taskChars).describe("All that the child needs to know"),
  taskName: z
    .string()
    .refine(
      (name) => /^[a-z][a-z0-9_-]{0,63}$/.test(name),
      "use a-z, 0-9, _ and -, start with a letter, at most 64 characters",
    )
    .refine((name) => name !== "last" && name !== "all", "`last` and `all` are reserved")
    .optional()
    .describe("A handle, like fix_tests"),
  label: z.string().max(limits.labelChars).optional(),
  agentId: z.string().trim().toLowerCase().max(64).optional(),
  runtime: z.enum(["subagent", "acp"]).optional(),
  resumeSessionId: z.string().max(512).optional(),
  streamTo: z.enum(["parent"]).optional(),
  model: z.string().trim().max(200).optional(),
  thinking: thinkingSchema.optional(),
  runTimeoutSeconds: z.number().min(0).optional(),
  thread: z.boolean().optional().describe("Bind the child to a chat thread"),
  mode: z.enum(["run", "session"]).optional(),
  cleanup: z.enum(["keep", "delete"]).optional(),
  sandbox: z.enum(["inherit", "require"]).optional(),
  context: z.enum(["isolated", "fork"]).optional().describe("fork copies your transcript"),
  budget: budgetSchema.optional().describe("Leave out unless one was asked for"),
  tools: z.object({ allow: names, deny: names }).optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional().describe("JSON Schema of the result"),
});
export type SpawnArgs = z.infer<typeof spawnArgsSchema>;

const DELIVERY_PARAMETERS = ["target", "channel", "to", "threadId", "replyTo", "transport"];

/** The tool's arguments. The delivery parameters are named so that they are refused, not silently dropped. */
export const spawnToolSchema = spawnArgsSchema.extend(
  Object.fromEntries(
    DELIVERY_PARAMETERS.map((name) => [
      name,
      z.never("leave it out: the result comes back by itself, and a child that must post uses `message`").optional(),
    ]),
  ),
) as unknown as z.ZodType<SpawnArgs>;
