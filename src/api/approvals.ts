import { z } from "zod";
import { pagingQuery } from "./pages.ts";
import { userField } from "./records.ts";

export const approvalSchema = z.object({
  id: z.string(),
  sessionKey: z.string(),
  user: userField,
  runId: z.string(),
  rootRunId: z.string(),
  tool: z.string(),
  args: z.string().describe("The exact arguments, as JSON"),
  state: z.enum(["pending", "approved", "denied", "expired", "cancelled"]),
  decidedBy: z.string().optional(),
  createdAt: z.number(),
  expiresAt: z.number(),
});
export type Approval = z.infer<typeof approvalSchema>;

export const approvalsQuery = pagingQuery.extend({ state: approvalSchema.shape.state.optional() });
export const decisionSchema = z.object({ decision: z.enum(["approve", "deny"]) });
