import { z } from "zod";
import { limits } from "../limits/index.ts";
import { usageSchema } from "./records.ts";

export const USER_HEADER = "x-covey-user";

/** It must pass unchanged through a header and a path. */
export const userIdSchema = z
  .string()
  .regex(
    new RegExp(`^(?!\\.\\.?$)[!-~]{1,${limits.userIdChars}}$`),
    `A user's id is 1 to ${limits.userIdChars} ASCII letters, digits and signs, with no spaces. Percent-encode other text`,
  );

const usedSchema = usageSchema.extend({ calls: z.number() });

export const userSchema = z.object({
  id: z.string(),
  createdAt: z.number().describe("When the user's first work or token was stored"),
  usage: usedSchema.describe("All of the user's model calls"),
  today: usedSchema.describe("Those of this day in UTC, which `users.dailyBudget` counts"),
});
export type UserSummary = z.infer<typeof userSchema>;

export const newTokenSchema = z.object({
  expiresInSeconds: z.int().min(1).max(limits.userTokenSeconds).default(3600),
  agentId: z.string().toLowerCase().max(64).optional().describe("The only agent that the token can use"),
});

export const tokenSchema = z.object({ token: z.string(), expiresAtMs: z.number() });
