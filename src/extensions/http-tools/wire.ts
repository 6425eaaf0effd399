import { z } from "zod";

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
