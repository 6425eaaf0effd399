import { z } from "zod";
import type { ConfigPart } from "../../config/part.ts";
import { adviseOnHeartbeats, heartbeatSchema } from "./heartbeat/settings.ts";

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
  agent: {
    heartbeat: heartbeatSchema.optional().describe("A [regular check-in](cron.md#heartbeats). Unset, there is none."),
  },
  newKeys: ["agents.defaults.heartbeat", "agents.list.*.heartbeat", "agents.entries.*.heartbeat"],
  advise: adviseOnHeartbeats,
};

export default config;
