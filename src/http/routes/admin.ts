import { siteIn, TENANT } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import type { Call } from "../../actor/handlers.ts";
import { keyRequestSchema } from "../../api/credentials.ts";
import { pageOf, pagingQuery } from "../../api/pages.ts";
import type { Jurisdiction, TenantSetup } from "../../api/tenants.ts";
import {
  changedTenantSchema,
  madeTenantSchema,
  newTenantSchema,
  tenantChangeSchema,
  tenantParams,
  tenantSummarySchema,
} from "../../api/tenants.ts";
import { listTenants } from "../../objects/registry/protocol.ts";
import { hashKey, mintKey, type NewKey, tenantOfKey } from "../../objects/tenant/keys.ts";
import { checkSetup, describeTenant, type Setup, setUpTenant } from "../../objects/tenant/lifecycle.ts";
import { bindName } from "../../objects/tenant/signpost.ts";
import { Refusal } from "../../refusal.ts";
import { askRegistry, changeTenant, locate, mayExist } from "../access.ts";
import { type AppContext, createRouter, enterTenant, jsonBody, jsonResponse, operatorOnly, route } from "../kit.ts";
import { issuedKey, issueKey } from "./keys.ts";

function setupOf({ config, secrets, jurisdiction: _, ...terms }: TenantSetup): Omit<Setup, "isNew"> {
  return { terms, secrets, config: typeof config === "object" ? JSON.stringify(config) : config };
}

/** Outside Cloudflare, workerd throws at the mention of one. */
function assertKnownHere(c: AppContext, jurisdiction: Jurisdiction): void {
  try {
    c.env.TENANT.jurisdiction(jurisdiction);
  } catch {
    const message =
      "jurisdiction: Only a deployment on Cloudflare has it. `covey dev` and `covey serve` keep all data on their machine.";
    throw new Refusal(400, "invalid_request", message);
  }
}

async function siteFor(c: AppContext, id: string, setup: TenantSetup): Promise<string> {
  const { jurisdiction } = setup;
  if (!jurisdiction) return locate(c.var.network, id);
  assertKnownHere(c, jurisdiction);
  const site = siteIn(id, jurisdiction);
  // A name is bound for good, so a request that will be refused must not get that far.
  await ask(c.var.network, { tenant: site, address: TENANT }, checkSetup, setupOf(setup));
  await ask(c.var.network, { tenant: id, address: TENANT }, bindName, jurisdiction);
  return site;
}

function localKey(c: AppContext, tenantId: string, key: string): NewKey {
  if (c.env.COVEY_DEV !== "true" || tenantId !== "default") {
    throw new Refusal(
      400,
      "invalid_request",
      "key: Only the tenant `default` of `covey dev` can be given a chosen key.",
    );
  }
  if ((tenantOfKey(key) ?? tenantId) !== tenantId) {
    throw new Refusal(400, "invalid_request", "key: A key that starts with cv_ must start with cv_default_.");
  }
  return { id: "local", scope: "admin", name: "covey dev", hash: hashKey(key) };
}

/** Reaches a tenant in any state, also while it is being deleted. */
export async function manageTenant<Args, Result>(
  c: AppContext,
  tenantId: string,
  call: Call<Args, Result>,
  args: Args,
): Promise<Result> {
  if (!(await mayExist(c, tenantId))) throw new Refusal(404, "not_found", `There is no tenant "${tenantId}".`);
  return changeTenant(c, call, args, await locate(c.var.network, tenantId));
}

export const adminRoutes = createRouter();

adminRoutes.openapi(
  route("POST /admin/tenants", "Make a tenant, with a key that has the scope admin", {
    ...operatorOnly,
    request: { body: jsonBody(newTenantSchema) },
    responses: { 201: jsonResponse(madeTenantSchema, "The key is shown only this once") },
  }),
  async (c) => {
    const { id, ...setup } = c.req.valid("json");
    const { key, stored } = mintKey(id, "admin", "first");
    const { version, warnings } = await changeTenant(
      c,
      setUpTenant,
      { ...setupOf(setup), isNew: true, key: stored },
      // Without a jurisdiction, a name that belongs to one is refused.
      setup.jurisdiction ? await siteFor(c, id, setup) : id,
    );
    return c.json({ id, key, version, warnings }, 201);
  },
);

adminRoutes.openapi(
  route("PUT /admin/tenants/{id}", "Make a tenant or change it. What is left out stays as it is", {
    ...operatorOnly,
    request: {
      params: tenantParams,
      body: jsonBody(tenantChangeSchema),
    },
    responses: { 200: jsonResponse(changedTenantSchema, "The config's version") },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    const { key: chosen, ...setup } = c.req.valid("json");
    const key = chosen === undefined ? undefined : localKey(c, id, chosen);
    const { version, warnings } = await changeTenant(
      c,
      setUpTenant,
      { ...setupOf(setup), isNew: false, key },
      await siteFor(c, id, setup),
    );
    return c.json({ id, version, warnings }, 200);
  },
);

adminRoutes.openapi(
  route("GET /admin/tenants", "List the tenants", {
    ...operatorOnly,
    request: { query: pagingQuery },
    responses: { 200: jsonResponse(pageOf(tenantSummarySchema), "A page, by id") },
  }),
  async (c) => c.json(await askRegistry(c, listTenants, c.req.valid("query")), 200),
);

adminRoutes.openapi(
  route("GET /admin/tenants/{id}", "Read a tenant's state and quotas", {
    ...operatorOnly,
    request: { params: tenantParams },
    responses: { 200: jsonResponse(tenantSummarySchema, "The tenant") },
  }),
  async (c) => c.json(await manageTenant(c, c.req.valid("param").id, describeTenant, undefined), 200),
);

adminRoutes.openapi(
  route("POST /admin/tenants/{id}/keys", "Make another key, by default with the scope admin", {
    ...operatorOnly,
    request: { params: tenantParams, body: { ...jsonBody(keyRequestSchema), required: false } },
    responses: { 201: issuedKey },
  }),
  async (c) => {
    const { uid } = await enterTenant(c, c.req.valid("param").id);
    return c.json(await issueKey(c, uid, { scope: "admin", ...c.req.valid("json") }), 201);
  },
);
