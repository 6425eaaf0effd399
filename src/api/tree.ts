import { z } from "zod";
import { limits } from "../limits/index.ts";
import { pageOf, pagingQuery } from "./pages.ts";
import { taskSchema, usageSchema } from "./records.ts";

export type { TreeEvent } from "./event-schemas.ts";

const stepSchema = z.object({
  seq: z.number().describe("Its entry in the transcript"),
  runId: z.string().optional(),
  kind: z.enum(["model", "tool"]),
  name: z.string().describe("The model's or the tool's"),
  startedAt: z.number(),
  endedAt: z.number(),
  usage: usageSchema.optional(),
  isError: z.boolean().optional(),
});
export type Step = z.infer<typeof stepSchema>;

export const stepPageSchema = pageOf(stepSchema).extend({
  stateSince: z.number().optional().describe("When the current run last began to queue, work or wait"),
  lastRun: z
    .object({ runId: z.string(), outcome: taskSchema.shape.outcome, error: z.string().optional() })
    .optional()
    .describe("How the latest run to end did so. A failed model call leaves no step"),
});
export type StepPage = z.infer<typeof stepPageSchema>;

export const eventId = z.string().max(64).optional();
export const treeQuery = z.object({
  rootSessionKey: z.string().max(limits.sessionKeyChars).optional().describe("All that this session started"),
  rootRunId: z.string().min(1).max(128).optional().describe("All that this run started"),
  after: eventId.describe("The id of the last event that the client has"),
});

export const stepsQuery = pagingQuery.extend({ after: z.coerce.number().int().min(0).default(0).describe("A `seq`") });
