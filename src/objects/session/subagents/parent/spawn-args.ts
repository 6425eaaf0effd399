import { z } from "zod";
import type { SpawnArgs } from "../../../../api/tasks.ts";
import { spawnArgsSchema } from "../../../../api/tasks.ts";
import { limits } from "../../../../limits/index.ts";

const DELIVERY_PARAMETERS = ["target", "channel", "to", "threadId", "replyTo", "transport"];

export const collectorFields = {
  collect: z.boolean().optional().describe("Fetch its result with agents_wait"),
  groupId: z.string().max(limits.labelChars).optional(),
};

export const completionSchema = z.object({
  expectsCompletionMessage: z.boolean().optional().describe("False: its result never comes to you"),
  completionTarget: z.enum(["parent"]).optional().describe("Your answer to its result is not sent to the chat"),
});

export type SpawnToolArgs = SpawnArgs & z.infer<typeof completionSchema> & { collect?: boolean; groupId?: string };

/** The tool's arguments. The delivery parameters are named so that they are refused, not silently dropped. */
export const spawnToolSchema = spawnArgsSchema
  .extend(collectorFields)
  .extend(completionSchema.shape)
  .extend(
    Object.fromEntries(
      DELIVERY_PARAMETERS.map((name) => [
        name,
        z.never("leave it out: the result comes back by itself, and a child that must post uses `message`").optional(),
      ]),
    ),
  ) as unknown as z.ZodType<SpawnToolArgs>;
