import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import { pageOf, pagingQuery } from "../../api/pages.ts";
import { newTokenSchema, tokenSchema, userIdSchema, userSchema } from "../../api/users.ts";
import { assertAgent } from "../../objects/session/keys.ts";
import { listUsers, noteToken, readUser } from "../../objects/tenant/users.ts";
import { askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../kit.ts";
import { mintToken } from "../tokens.ts";
import { assertSameUser } from "../users.ts";

const params = z.object({ id: userIdSchema });

export const usersRoutes = createRouter();

usersRoutes.openapi(
  route("GET /v1/users", "List the end users that have work or a token, with their usage", {
    ...scoped("admin", "header"),
    request: { query: pagingQuery },
    responses: { 200: jsonResponse(pageOf(userSchema), "A page, in the order of their ids") },
  }),
  async (c) => c.json(await askObject(c, TENANT, listUsers, c.req.valid("query")), 200),
);

usersRoutes.openapi(
  route("GET /v1/users/{id}", "Read an end user's usage", {
    ...scoped("admin", "header"),
    request: { params },
    responses: { 200: jsonResponse(userSchema, "The user") },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    assertSameUser(c, id);
    return c.json(await askObject(c, TENANT, readUser, { id }), 200);
  },
);

usersRoutes.openapi(
  route("POST /v1/users/{id}/tokens", "Make a token with which a browser acts as that user alone", {
    "x-guards": ["agentId", "expiresInSeconds"],
    ...scoped("admin", "header"),
    request: { params, body: { ...jsonBody(newTokenSchema), required: false } },
    responses: { 200: jsonResponse(tokenSchema, "The token, which is not stored") },
  }),
  async (c) => {
    const { tenant, key, network } = c.var;
    const { id } = c.req.valid("param");
    const { expiresInSeconds, agentId } = newTokenSchema.parse(c.req.valid("json") ?? {});
    assertSameUser(c, id);
    if (agentId !== undefined) assertAgent(tenant.config, agentId);
    const user = await askObject(c, TENANT, noteToken, { id });
    const expiresAtMs = network.now() + expiresInSeconds * 1000;
    const token = mintToken(c.env, tenant, { user, keyId: key.id, agentId, expiresAtMs });
    c.header("cache-control", "no-store");
    return c.json({ token, expiresAtMs }, 200);
  },
);
