import { z } from "zod";
import { flag } from "../../../config/keys.ts";

export const progressSchema = z.object({
  enabled: flag("Whether a chat is shown what its sub-agents do. The default is true."),
  afterSeconds: z.number().min(0).optional().describe("Work that is over sooner gets no message. The default is 5."),
  everySeconds: z.number().min(1).optional().describe("The least time between two edits. The default is 5."),
});
