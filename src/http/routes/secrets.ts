import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import { secretInfoSchema, secretNameSchema, secretValueSchema } from "../../api/credentials.ts";
import { pageOf } from "../../api/pages.ts";
import { deleteSecret, listSecrets, setSecret } from "../../objects/tenant/secrets.ts";
import { changeTenant } from "../access.ts";
import { askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../kit.ts";

const params = z.object({ name: secretNameSchema });

export const secretsRoutes = createRouter();

secretsRoutes.openapi(
  route("GET /v1/secrets", "List the secrets' names. No route gives a value back", {
    ...scoped("admin"),
    responses: { 200: jsonResponse(pageOf(secretInfoSchema), "All of them") },
  }),
  async (c) => c.json({ data: await askObject(c, TENANT, listSecrets, undefined), next: null }, 200),
);

secretsRoutes.openapi(
  route("PUT /v1/secrets/{name}", "Set a secret", {
    ...scoped("admin"),
    request: { params, body: jsonBody(secretValueSchema) },
    responses: { 200: jsonResponse(params, "Stored") },
  }),
  async (c) => {
    const { name } = c.req.valid("param");
    await changeTenant(c, setSecret, { name, ...c.req.valid("json") });
    return c.json({ name }, 200);
  },
);

secretsRoutes.openapi(
  route("DELETE /v1/secrets/{name}", "Delete a secret", {
    ...scoped("admin"),
    request: { params },
    responses: { 200: jsonResponse(params, "Deleted") },
  }),
  async (c) => {
    const { name } = c.req.valid("param");
    await changeTenant(c, deleteSecret, name);
    return c.json({ name }, 200);
  },
);
