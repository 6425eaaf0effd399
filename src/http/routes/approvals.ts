import { z } from "zod";
import { sessionAddress, TENANT } from "../../actor/address.ts";
import { approvalSchema, approvalsQuery, decisionSchema } from "../../api/approvals.ts";
import { pageOf } from "../../api/pages.ts";
import { decideApproval } from "../../objects/session/tools/approvals.ts";
import { findApproval, listApprovals } from "../../objects/tenant/approvals.ts";
import { callerOf } from "../context.ts";
import { askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../kit.ts";
import { addressFor } from "../users.ts";

const params = z.object({ id: z.string().max(64) });

export const approvalsRoutes = createRouter();

approvalsRoutes.openapi(
  route("GET /v1/approvals", "List approvals, the newest first", {
    ...scoped("admin", "header"),
    request: { query: approvalsQuery },
    responses: { 200: jsonResponse(pageOf(approvalSchema), "A page") },
  }),
  async (c) => c.json(await askObject(c, TENANT, listApprovals, c.req.valid("query")), 200),
);

approvalsRoutes.openapi(
  route("POST /v1/approvals/{id}", "Approve or deny a tool call", {
    ...scoped("admin", "header"),
    request: { params, body: jsonBody(decisionSchema) },
    responses: { 200: jsonResponse(approvalSchema, "Decided") },
  }),
  async (c) => {
    const { id, sessionKey, user } = await askObject(c, TENANT, findApproval, c.req.valid("param"));
    const decision = {
      id,
      approve: c.req.valid("json").decision === "approve",
      by: `key:${c.var.key.id}`,
      caller: callerOf(c),
    };
    return c.json(
      await askObject(c, await addressFor(c, user, sessionAddress(sessionKey)), decideApproval, decision),
      200,
    );
  },
);
