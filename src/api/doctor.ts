import { z } from "zod";

export const checkTargetSchema = z.object({
  model: z.string().min(1),
  agentId: z.string().optional().describe("Whose credentials and thinking level to use; the default agent's otherwise"),
});
export type CheckTarget = z.infer<typeof checkTargetSchema>;

export const liveCheckSchema = z.object({
  ok: z.boolean().describe("The model called the tool, with the arguments that it was asked for"),
  summary: z.string().describe("What worked, or the provider's reason"),
  advice: z.string().optional().describe("What to change"),
});
export type LiveCheck = z.infer<typeof liveCheckSchema>;
