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

const findingSchema = z.object({
  sessionKey: z.string(),
  runId: z.string().optional(),
  problem: z.string(),
  fixed: z.boolean(),
});
export type Finding = z.infer<typeof findingSchema>;

export const doctorReportSchema = z.object({
  atRest: z.boolean().describe("No run, lease, unread result or unsent message in the objects that were checked"),
  pending: z.array(z.string()),
  findings: z.array(findingSchema),
  next: z.string().nullable().describe("Pass it as `after` to check older sessions"),
});
export type DoctorReport = z.infer<typeof doctorReportSchema>;

export const maintenanceSchema = z.object({ apply: z.boolean().default(false) });

export const healthSchema = z.object({ ok: z.boolean() });
