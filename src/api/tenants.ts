import { z } from "zod";

const ceiling = z.int().positive();

export const quotasSchema = z.strictObject({
  maxConcurrent: ceiling.describe("Sub-agent runs working at once"),
  requestsPerMinute: ceiling.describe("Requests that start work"),
  storedBytes: ceiling.describe("All of the tenant's objects together"),
  runSteps: ceiling.describe("Model calls in one run"),
  runSeconds: ceiling.describe("Working time of one run"),
});

export const tenantSummarySchema = z.object({
  id: z.string(),
  state: z.enum(["active", "suspended", "deleting"]),
  createdAt: z.number(),
  version: z.number().describe("Of the config"),
  storedBytes: z.number(),
  quotas: quotasSchema,
  providers: z.array(z.string()),
  dailyCapUsd: z.number().optional(),
  allowPrivateUrls: z.boolean(),
});
export type TenantSummary = z.infer<typeof tenantSummarySchema>;
