import { TENANT, tenantName } from "../../actor/address.ts";
import type { IssuedKey, KeyRequest } from "../../api/credentials.ts";
import { issuedKeySchema, keyRequestSchema, keySchema } from "../../api/credentials.ts";
import { pageOf } from "../../api/pages.ts";
import { RUNNER_NAME_RULE, runnerName } from "../../config/sections/exec.ts";
import { addKey, listKeys, mintKey, revokeKey } from "../../objects/tenant/keys.ts";
import { Refusal } from "../../refusal.ts";
import { changeTenant } from "../access.ts";
import { type AppContext, askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../kit.ts";

export const issuedKey = jsonResponse(issuedKeySchema, "The new key");

export async function issueKey(
  c: AppContext,
  tenant: string,
  { scope = "write", name = "" }: KeyRequest,
): Promise<IssuedKey> {
  if (scope === "runner" && !runnerName.safeParse(name).success) {
    const message = `A key of the scope runner needs its runner's name, which ${RUNNER_NAME_RULE}.`;
    throw new Refusal(400, "invalid_request", message);
  }
  const { key, stored } = mintKey(tenantName(tenant), scope, name);
  return { ...(await changeTenant(c, addKey, stored, tenant)), key };
}

export const keysRoutes = createRouter();

keysRoutes.openapi(
  route("POST /v1/keys", "Make a key, by default with the scope write", {
    ...scoped("admin"),
    request: { body: { ...jsonBody(keyRequestSchema), required: false } },
    responses: { 201: issuedKey },
  }),
  async (c) => c.json(await issueKey(c, c.var.tenant.uid, c.req.valid("json")), 201),
);

keysRoutes.openapi(
  route("GET /v1/keys", "List the keys", {
    ...scoped("admin"),
    responses: { 200: jsonResponse(pageOf(keySchema), "All of them") },
  }),
  async (c) => c.json({ data: await askObject(c, TENANT, listKeys, undefined), next: null }, 200),
);

const params = keySchema.pick({ id: true });

keysRoutes.openapi(
  route("DELETE /v1/keys/{id}", "Revoke a key", {
    ...scoped("admin"),
    request: { params },
    responses: { 200: jsonResponse(params, "Revoked") },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    await changeTenant(c, revokeKey, id);
    return c.json({ id }, 200);
  },
);
