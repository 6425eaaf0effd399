import { z } from "zod";
import type { SpawnArgs } from "../../../../api/tasks.ts";
import { spawnArgsSchema } from "../../../../api/tasks.ts";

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
