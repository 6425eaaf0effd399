import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import type { Page } from "../../api/pages.ts";
import { pageOf } from "../../api/pages.ts";
import { billedQuery, billedRowSchema, usageQuery, usageRowSchema } from "../../api/usage.ts";
import { listBilled } from "../../objects/registry/protocol.ts";
import { listUsage } from "../../objects/tenant/usage.ts";
import { askRegistry } from "../access.ts";
import { csvResponse } from "../csv.ts";
import { type AppContext, askObject, createRouter, operatorOnly, route, scoped } from "../kit.ts";

function responsesOf(row: z.ZodObject) {
  const content = { "application/json": { schema: pageOf(row) }, "text/csv": { schema: z.string() } };
  return { 200: { description: "The oldest day first", content } };
}

async function answer(
  c: AppContext,
  row: z.ZodObject,
  { format, after }: z.infer<typeof usageQuery>,
  read: (after: string | undefined) => Promise<Page<Record<string, unknown>>>,
): Promise<never> {
  const first = await read(after);
  const isCsv = format ? format === "csv" : c.req.header("accept")?.startsWith("text/csv");
  return (isCsv ? csvResponse(Object.keys(row.shape), first, read) : c.json(first)) as never;
}

export const usageRoutes = createRouter();

usageRoutes.openapi(
  route("GET /v1/usage", "Model calls, tokens and cost by day, agent, model and payer", {
    ...scoped("read", "header"),
    request: { query: usageQuery },
    responses: responsesOf(usageRowSchema),
  }),
  (c) => {
    const filter = c.req.valid("query");
    return answer(c, usageRowSchema, filter, (after) => askObject(c, TENANT, listUsage, { ...filter, after }));
  },
);

usageRoutes.openapi(
  route("GET /admin/usage", "Model calls, tokens and cost by day, tenant, model and payer, deleted tenants included", {
    ...operatorOnly,
    request: { query: billedQuery },
    responses: responsesOf(billedRowSchema),
  }),
  (c) => {
    const filter = c.req.valid("query");
    return answer(c, billedRowSchema, filter, (after) => askRegistry(c, listBilled, { ...filter, after }));
  },
);
