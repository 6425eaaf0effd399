import { z } from "zod";
import type { SpawnArgs } from "../../../../api/tasks.ts";
import { spawnArgsSchema } from "../../../../api/tasks.ts";
import { limits } from "../../../../limits/index.ts";

const DELIVERY_PARAMETERS = ["target", "channel", "to", "threadId", "replyTo", "transport"];

export const collectorFields = {
  collect: z.boolean().optional().describe("Fetch its result with agents_wait"),
  groupId: z.string().max(limits.labelChars).optional(),
};

export type SpawnToolArgs = SpawnArgs & { collect?: boolean; groupId?: string };

/** The tool's arguments. The delivery parameters are named so that they are refused, not silently dropped. */
export const spawnToolSchema = spawnArgsSchema
  .extend(collectorFields)
  .extend(
    Object.fromEntries(
      DELIVERY_PARAMETERS.map((name) => [
        name,
        z.never("leave it out: the result comes back by itself, and a child that must post uses `message`").optional(),
      ]),
    ),
  ) as unknown as z.ZodType<SpawnToolArgs>;
