import { TENANT } from "../../actor/address.ts";
import { auditEntrySchema, auditQuery, operatorAuditQuery, operatorEntrySchema } from "../../api/audit.ts";
import { pageOf } from "../../api/pages.ts";
import { askRegistry } from "../../http/access.ts";
import { askObject, createRouter, jsonResponse, operatorOnly, route, scoped } from "../../http/kit.ts";
import { listEntries, listOperatorEntries } from "./objects.ts";

export const auditRoutes = createRouter();

auditRoutes.openapi(
  route("GET /v1/audit", "List who did what, the newest first", {
    ...scoped("admin"),
    request: { query: auditQuery },
    responses: { 200: jsonResponse(pageOf(auditEntrySchema), "A page") },
  }),
  async (c) => c.json(await askObject(c, TENANT, listEntries, c.req.valid("query")), 200),
);

auditRoutes.openapi(
  route("GET /admin/audit", "List what the operator did for each tenant, deleted ones included, the newest first", {
    ...operatorOnly,
    request: { query: operatorAuditQuery },
    responses: { 200: jsonResponse(pageOf(operatorEntrySchema), "A page") },
  }),
  async (c) => c.json(await askRegistry(c, listOperatorEntries, c.req.valid("query")), 200),
);
