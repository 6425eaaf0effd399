import { siteIn, TENANT } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import { type Resealed, resealedSchema, resealQuery } from "../../api/credentials.ts";
import { pageOf } from "../../api/pages.ts";
import { tenantTaskSchema, troubledTasksQuery } from "../../api/tasks.ts";
import { deletionSchema, tenantParams, tenantSummarySchema } from "../../api/tenants.ts";
import { listTenants } from "../../objects/registry/protocol.ts";
import { deleteTenant } from "../../objects/tenant/deletion.ts";
import { listTroubledTasks } from "../../objects/tenant/directory.ts";
import { fingerprintOf } from "../../objects/tenant/master-key.ts";
import { resealSecrets } from "../../objects/tenant/secrets.ts";
import { setSuspended } from "../../objects/tenant/suspension.ts";
import { Refusal } from "../../refusal.ts";
import { askRegistry } from "../access.ts";
import { type AppContext, createRouter, jsonResponse, operatorOnly, route } from "../kit.ts";
import { manageTenant } from "./admin.ts";

const TENANTS_A_PAGE = 20;
const request = { params: tenantParams };

/**
 * New variables reach the Worker and each object at different times. Success lets the operator delete the old key,
 * so the object must have the key that the operator names by its fingerprint, or else the Worker's.
 */
async function reseal(c: AppContext, id: string, asked: string | undefined): Promise<Resealed> {
  const { COVEY_MASTER_KEY: current, COVEY_PREVIOUS_MASTER_KEY: previous } = c.env;
  const refusal = (why: string): Refusal =>
    new Refusal(409, "old_master_key", `${why} Keep the old key, and try again in a minute.`);
  if (!asked && previous === current) throw refusal("This Worker shows no change: its two master keys are the same.");
  const wanted = asked ?? fingerprintOf(current);
  const { fingerprint, ...resealed } = await manageTenant(c, id, resealSecrets, wanted);
  if (fingerprint !== wanted) throw refusal(`The tenant "${id}" does not run the new master key yet.`);
  return resealed;
}

export const operationsRoutes = createRouter();

const SUSPENSION = [
  { verb: "suspend", suspended: true, summary: "Pause a tenant's work and refuse new work" },
  { verb: "resume", suspended: false, summary: "Let a suspended tenant's work go on" },
];

for (const { verb, suspended, summary } of SUSPENSION) {
  operationsRoutes.openapi(
    route(`POST /admin/tenants/{id}/${verb}`, summary, {
      ...operatorOnly,
      request,
      responses: { 200: jsonResponse(tenantSummarySchema, "The tenant") },
    }),
    async (c) => c.json(await manageTenant(c, c.req.valid("param").id, setSuspended, suspended), 200),
  );
}

operationsRoutes.openapi(
  route("DELETE /admin/tenants/{id}", "Stop a tenant's work and erase all of its data. Its usage totals stay", {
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
  route("POST /admin/tenants/{id}/reseal", "Encrypt a tenant's secrets again under the current master key", {
    ...operatorOnly,
    request: { ...request, query: resealQuery },
    responses: {
      200: jsonResponse(resealedSchema, "How many are now under the current key"),
    },
  }),
  async (c) => c.json(await reseal(c, c.req.valid("param").id, c.req.valid("query").fingerprint), 200),
);

operationsRoutes.openapi(
  route("GET /admin/tasks", "Stuck and undelivered tasks of all tenants", {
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
