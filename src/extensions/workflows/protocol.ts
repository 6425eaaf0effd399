import { z } from "zod";
import { defineCall } from "../../actor/handlers.ts";
import { outcomeSchema, usageSchema } from "../../api/records.ts";
import { newTaskSchema, spawnArgsSchema } from "../../api/tasks.ts";
import { limits } from "../../limits/index.ts";
import { workflowLimits } from "./limits.ts";

export const scriptSchema = z.string().max(limits.taskChars).regex(/\S/, "it is empty");
export const nameSchema = z.string().min(1).max(workflowLimits.workflowNameChars);
const retries = z.int().min(0).max(workflowLimits.agentRetries).optional();

/** What `agents.run` and a batch's item take: a spawn's parameters, but for those that need a conversation. */
export const agentSchema = spawnArgsSchema
  .omit({ thread: true, mode: true, context: true, streamTo: true })
  .extend({ retries, phase: z.string().optional() });

export const termsSchema = newTaskSchema
  .pick({ agentId: true, budget: true, label: true, metadata: true, callbackUrl: true })
  .extend({
    concurrency: z.int().min(1).optional().describe("Agents that work at once. The default is all that the lane takes"),
    timeoutSeconds: z.number().min(0).optional().describe("For the whole of it, waits included"),
  });
export type Terms = z.infer<typeof termsSchema>;

export const newWorkflowSchema = termsSchema.extend({
  script: scriptSchema.describe("The body of an async JavaScript function"),
  args: z.any().optional().describe("The script's `args`"),
});

export const rerunSchema = newWorkflowSchema
  .omit({ agentId: true })
  .partial()
  .extend({
    retries: retries.describe("How often an agent that fails is tried again, unless its call or item says"),
  });

/** The rest of an item is checked when its turn comes, so that a bad one fails alone. */
const itemSchema = z.looseObject({ id: z.union([nameSchema, z.number()]) });
export type Item = z.infer<typeof itemSchema>;

export const newBatchSchema = termsSchema.extend({
  items: z
    .array(itemSchema)
    .min(1)
    .superRefine((items, context) => {
      const ids = new Set<string>();
      const index = items.findIndex(({ id }) => ids.size === ids.add(String(id)).size);
      if (index >= 0) context.addIssue({ code: "custom", path: [index, "id"], message: "an earlier item has this id" });
    })
    .describe("Each has an `id`, a `task`, and any other parameters of a spawn"),
  defaults: agentSchema
    .partial()
    .extend({ schema: agentSchema.shape.outputSchema })
    .optional()
    .describe("Parameters for the items that lack them"),
  retries: retries.describe("How often an item that fails is tried again"),
});

export const itemResultSchema = z.object({
  id: itemSchema.shape.id,
  outcome: outcomeSchema,
  result: z.string().optional(),
  value: z.any().optional(),
  error: z.string().optional(),
  usage: usageSchema,
  runId: z.string().optional().describe("The task of its last attempt"),
});
export type ItemResult = z.infer<typeof itemResultSchema>;

/** What there is to do. It can be as large as a request. */
export type Program = { script: string; args?: unknown } | { items: Item[] };

/** How it is to be done. */
export interface Order {
  /** Started with a key: the operator's quota bounds it, and no allowlist. Otherwise `tools.swarm` does. */
  byKey: boolean;
  /** It came over HTTP, so `gateway.tools` applies. */
  overHttp: boolean;
  terms: Terms;
  defaults?: Record<string, unknown>;
  /** The session of the run whose results it reuses. */
  rerunOf?: string;
}

declare module "../../objects/session/state.ts" {
  interface RunExtras {
    /** Only on the way to the workflow's session, which stores it apart from its run. */
    workflow?: { order: Order; program: Program };
  }
}

export interface Reusable {
  hash: string;
  /** JSON. */
  result: string;
}

export const readOrder = defineCall<void, { order: Order; program: Program }>("workflow.order");
export const postEvent = defineCall<{ name: string; body: unknown; key?: string }, void>("workflow.event");
export const readResults = defineCall<{ from: number }, { results: ItemResult[]; next?: number }>("workflow.results");
/** A page of the results that a rerun can use, and the seed of the script's random numbers. */
export const readReusable = defineCall<{ after: number }, { rows: Reusable[]; next?: number; seed: number }>(
  "workflow.reusable",
);
