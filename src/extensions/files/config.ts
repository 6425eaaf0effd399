import { z } from "zod";
import type { ConfigPart } from "../../config/part.ts";

const most = (what: string) => z.int().min(0).optional().describe(what);

const attachments = z.object({
  enabled: z.boolean().optional().describe("With `false`, `sessions_spawn` takes no attachments."),
  maxFiles: most("The most attachments of one spawn."),
  maxFileBytes: most("The largest attachment that a spawn gives inline."),
  maxTotalBytes: most("The size of a spawn's inline attachments together."),
});

declare module "../../config/schema.ts" {
  interface ToolsConfig {
    sessions_spawn?: { attachments?: z.infer<typeof attachments> };
  }
}

const config: ConfigPart = {
  tools: { sessions_spawn: z.object({ attachments: attachments.optional() }).optional() },
  newKeys: ["tools.sessions_spawn"],
};

export default config;
