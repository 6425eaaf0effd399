import { z } from "zod";
import { limits } from "../limits/index.ts";
import { errorSchema } from "./problems.ts";

export const invocationSchema = z.object({
  tool: z.string().min(1).max(200),
  args: z.record(z.string(), z.unknown()).nullish(),
  action: z.string().max(64).nullish(),
  sessionKey: z.string().nullish().describe("The session to act as; by default `main`"),
  idempotencyKey: z.string().max(limits.idempotencyKeyChars).nullish(),
});

const content = z.union([
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), mimeType: z.string(), data: z.string() }),
]);

const resultSchema = z.object({
  content: z.array(content),
  details: z.any().optional(),
  isError: z.boolean().optional(),
});

export const invokedSchema = z.object({ ok: z.literal(true), result: resultSchema });
export const notInvokedSchema = z.object({ ok: z.literal(false), error: errorSchema });
