import { z } from "zod";
import { pagingQuery } from "./pages.ts";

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

export const billedRowSchema = z.object({ tenant: z.string(), ...usageRowSchema.omit({ agentId: true }).shape });
export type BilledRow = z.infer<typeof billedRowSchema>;

export const usageQuery = pagingQuery.extend({
  from: z.iso.date().optional().describe("The first UTC day"),
  to: z.iso.date().optional().describe("The last UTC day"),
  format: z.enum(["json", "csv"]).optional().describe("CSV, also chosen by `Accept: text/csv`, has every page"),
});
export const billedQuery = usageQuery.extend({ tenant: z.string().optional() });
export type UsageFilter = Omit<z.infer<typeof usageQuery>, "format">;
