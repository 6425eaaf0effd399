import { z } from "zod";

/** What the URL of an HTTP tool gets. */
export const toolCallRequestSchema = z.object({
  callId: z.string().describe("The same on every attempt, and the request's `webhook-id`"),
  tool: z.string(),
  args: z.record(z.string(), z.unknown()),
  user: z.string().optional().describe("The end user that the work is for. It never comes from the model"),
  sessionKey: z.string(),
  runId: z.string().optional().describe("Absent for a call through `/tools/invoke`"),
  metadata: z.record(z.string(), z.unknown()).optional().describe("Of the task or request that the work is for"),
});
export type ToolCallRequest = z.infer<typeof toolCallRequestSchema>;

export const toolCallResultSchema = z
  .object({
    result: z.unknown().optional().describe("Text, or a JSON value"),
    error: z.string().min(1).nullish().describe("In place of `result`: what the model is told has gone wrong"),
  })
  .refine(({ result, error }) => (error ? (result ?? null) === null : result !== undefined), {
    message: "Give either `result` or `error`",
  });
export type ToolCallResult = z.infer<typeof toolCallResultSchema>;

export const toolCallReceiptSchema = z.object({
  callId: z.string(),
  status: z.enum(["accepted", "duplicate"]).describe("`duplicate` if a result was posted before, which stands"),
});
export type ToolCallReceipt = z.infer<typeof toolCallReceiptSchema>;
