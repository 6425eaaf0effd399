import { siteIn, TENANT } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import { resealedSchema } from "../../api/credentials.ts";
import { pageOf } from "../../api/pages.ts";
import { tenantTaskSchema, troubledTasksQuery } from "../../api/tasks.ts";
import { deletionSchema, tenantParams, tenantSummarySchema } from "../../api/tenants.ts";
import { listTenants } from "../../objects/registry/protocol.ts";
import { deleteTenant } from "../../objects/tenant/deletion.ts";
import { listTroubledTasks } from "../../objects/tenant/directory.ts";
import { resealSecrets } from "../../objects/tenant/secrets.ts";
import { setSuspended } from "../../objects/tenant/suspension.ts";
import { askRegistry } from "../access.ts";
import { createRoute, createRouter, jsonResponse, operatorOnly } from "../kit.ts";
import { manageTenant } from "./admin.ts";

const TENANTS_A_PAGE = 20;
const request = { params: tenantParams };

export const operationsRoutes = createRouter();

const SUSPENSION = [
  { verb: "suspend", suspended: true, summary: "Pause a tenant's work and refuse new work" },
  { verb: "resume", suspended: false, summary: "Let a suspended tenant's work go on" },
];

for (const { verb, suspended, summary } of SUSPENSION) {
  operationsRoutes.openapi(
    createRoute({
      method: "post",
      path: `/admin/tenants/{id}/${verb}`,
      summary,
      ...operatorOnly,
      request,
      responses: { 200: jsonResponse(tenantSummarySchema, "The tenant") },
    }),
    async (c) => c.json(await manageTenant(c, c.req.valid("param").id, setSuspended, suspended), 200),
  );
}

operationsRoutes.openapi(
  createRoute({
    method: "delete",
    path: "/admin/tenants/{id}",
    summary: "Stop a tenant's work and erase all of its data. Its usage totals stay",
    ...operatorOnly,
    request,
    responses: {
      200: jsonResponse(deletionSchema, "Erased"),
      202: jsonResponse(deletionSchema, "The erasing goes on"),
    },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    const state = await manageTenant(c, id, deleteTenant, undefined);
    return c.json({ id, state }, state === "deleted" ? 200 : 202);
  },
);

operationsRoutes.openapi(
  createRoute({
    method: "post",
    path: "/admin/tenants/{id}/reseal",
    summary: "Encrypt a tenant's secrets again under the current master key",
    ...operatorOnly,
    request,
    responses: {
      200: jsonResponse(resealedSchema, "How many are now under the current key"),
    },
  }),
  async (c) => c.json(await manageTenant(c, c.req.valid("param").id, resealSecrets, undefined), 200),
);

operationsRoutes.openapi(
  createRoute({
    method: "get",
    path: "/admin/tasks",
    summary: "Stuck and undelivered tasks of all tenants",
    description: `A page covers ${TENANTS_A_PAGE} tenants, with up to \`limit\` tasks of each, and may be empty.`,
    ...operatorOnly,
    request: {
      query: troubledTasksQuery,
    },
    responses: { 200: jsonResponse(pageOf(tenantTaskSchema), "A page") },
  }),
  async (c) => {
    const { after, ...filter } = c.req.valid("query");
    const { data, next } = await askRegistry(c, listTenants, { after, limit: TENANTS_A_PAGE, withOpenTasks: true });
    const tasks = data.map(async ({ id: tenant, jurisdiction }) => {
      const found = await ask(
        c.var.network,
        { tenant: siteIn(tenant, jurisdiction), address: TENANT },
        listTroubledTasks,
        filter,
      );
      return found.map((task) => ({ tenant, ...task }));
    });
    return c.json({ data: (await Promise.all(tasks)).flat(), next }, 200);
  },
);
