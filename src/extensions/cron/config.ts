import { z } from "zod";
import type { ConfigPart } from "../../config/part.ts";

const cronSchema = z.object({
  enabled: z.boolean().default(true).describe("False pauses all jobs, and takes the `cron` tool away."),
});

declare module "../../config/schema.ts" {
  interface Config {
    cron: z.infer<typeof cronSchema>;
  }
}

const config: ConfigPart = {
  keys: { cron: cronSchema.prefault({}) },
};

export default config;
