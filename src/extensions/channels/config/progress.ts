import { z } from "zod";

export const progressSchema = z.object({
  enabled: z.boolean().optional().describe("Whether a chat is shown what its sub-agents do. The default is true."),
  afterSeconds: z.number().min(0).optional().describe("Work that is over sooner gets no message. The default is 5."),
  everySeconds: z.number().min(1).optional().describe("The least time between two edits. The default is 5."),
});
