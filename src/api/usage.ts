import { z } from "zod";
import type { Paging } from "./pages.ts";

export const usageRowSchema = z.object({
  day: z.string().describe("UTC"),
  agentId: z.string(),
  model: z.string(),
  payer: z.enum(["tenant", "operator"]),
  calls: z.number(),
  input: z.number().describe("Tokens, the cached ones included"),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  usd: z.number().nullable().describe("Null where the model has no price"),
});
export type UsageRow = z.infer<typeof usageRowSchema>;

export interface UsageFilter extends Paging {
  from?: string;
  to?: string;
}

export const billedRowSchema = z.object({ tenant: z.string(), ...usageRowSchema.omit({ agentId: true }).shape });
export type BilledRow = z.infer<typeof billedRowSchema>;
