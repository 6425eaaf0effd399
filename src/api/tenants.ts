import { z } from "zod";
import { limits } from "../limits/index.ts";
import { savedSchema } from "./config.ts";
import { secretNameSchema } from "./credentials.ts";

const ceiling = z.int().positive();

export const quotasSchema = z.strictObject({
  maxConcurrent: ceiling.describe("Sub-agent runs that work at once. Further ones queue"),
  requestsPerMinute: ceiling.describe(
    "Requests and chat messages that start work. Further ones get 429. Isolates share their counts every 5 s, so a burst can exceed it for that long",
  ),
  storedBytes: ceiling.describe(
    "All of the tenant's objects together. Beyond it, new work and imports get 429, and work under way finishes",
  ),
  runSteps: ceiling.describe("Model calls in one run, after which it ends"),
  runSeconds: ceiling.describe("The working time of one run, after which it ends"),
  workflowAgents: ceiling.describe(
    "Agents in one workflow or batch. A workflow ends there, and a larger batch is refused",
  ),
});

const jurisdictionSchema = z.enum(["eu", "us", "fedramp", "fedramp-high"]);
export type Jurisdiction = z.infer<typeof jurisdictionSchema>;

export const tenantSummarySchema = z.object({
  id: z.string(),
  state: z.enum(["active", "suspended", "deleting"]),
  createdAt: z.number(),
  version: z.number().describe("Of the config"),
  storedBytes: z.number(),
  quotas: quotasSchema,
  providers: z.array(z.string()),
  dailyCapUsd: z.number().optional(),
  monthlyCapUsd: z.number().optional(),
  allowPrivateUrls: z.boolean(),
  jurisdiction: jurisdictionSchema.optional(),
});
export type TenantSummary = z.infer<typeof tenantSummarySchema>;

/** No `_`, which ends the name in a key, and no `.`, which ends it in the internal id. */
export const TENANT_ID = new RegExp(`^[a-z0-9][a-z0-9-]{0,${limits.tenantIdChars - 1}}$`);

/** What only the operator sets. */
const operatorSettingsSchema = z.object({
  quotas: quotasSchema.partial().optional().describe("Those that are left out stay as they are"),
  providers: z.array(z.string().max(200)).max(100).optional().describe("Which of COVEY_PROVIDERS the tenant may use"),
  dailyCapUsd: z.number().min(0).optional().describe("What those may cost in one UTC day"),
  monthlyCapUsd: z.number().min(0).optional().describe("And in one calendar month"),
  allowPrivateUrls: z.boolean().optional().describe("Whether URLs in the config may name private addresses"),
});
export type OperatorSettings = z.infer<typeof operatorSettingsSchema>;

const id = z
  .string()
  .regex(
    TENANT_ID,
    `A tenant's id is up to ${limits.tenantIdChars} small letters, digits and hyphens, and starts with no hyphen`,
  );
export const tenantParams = z.object({ id });

const setupSchema = z.strictObject({
  ...operatorSettingsSchema.shape,
  jurisdiction: jurisdictionSchema
    .optional()
    .describe("Where Cloudflare keeps and runs its objects. The id belongs to it for good, also after a deletion"),
  config: z
    .union([z.string(), z.looseObject({})])
    .optional()
    .describe("The file's text, or its value"),
  secrets: z.record(secretNameSchema, z.string()).optional(),
});
export type TenantSetup = z.infer<typeof setupSchema>;

export const newTenantSchema = setupSchema.extend({ id });

export const madeTenantSchema = savedSchema.extend({ id, key: z.string() });
export type MadeTenant = z.infer<typeof madeTenantSchema>;

export const tenantChangeSchema = setupSchema.extend({
  key: z.string().min(1).optional().describe("Only under `covey dev`"),
});
export const changedTenantSchema = savedSchema.extend({ id });

export const deletionSchema = tenantParams.extend({ state: z.enum(["deleted", "deleting"]) });
export type Deletion = z.infer<typeof deletionSchema>;
