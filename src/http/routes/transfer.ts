import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import { importReportSchema } from "../../api/export.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { auditRequest, changeTenant, findAccess, forgetTenant } from "../access.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  jsonResponse,
  rawResponse,
  route,
  scoped,
  startsWork,
} from "../kit.ts";
import { streamText } from "../stream-text.ts";
import { type Ask, exportTenant } from "../transfer/export.ts";
import { importTenant } from "../transfer/import.ts";

const JSON_LINES = "application/x-ndjson";
const content = { [JSON_LINES]: { schema: z.string().meta({ format: "binary" }) } };

/**
 * One import can be of any size, so the storage quota is checked again as it goes. Its sessions are told of its config,
 * or the one before could archive them too soon.
 */
function whileNotFull(c: AppContext): Ask {
  return async (address, call, args) => {
    const { network, tenant } = c.var;
    const { full, revision } = (await findAccess(c, tenant.id))?.snapshot ?? tenant;
    if (full) throw new Refusal(429, "over_quota", full, 3600);
    if (address === TENANT) return changeTenant(c, call, args);
    return ask(network, { tenant: tenant.uid, address }, call, args, revision);
  };
}

export const transferRoutes = createRouter();

transferRoutes.openapi(
  route("GET /v1/export", "Download the tenant, without its keys and its secrets' values", {
    ...scoped("admin"),
    responses: { 200: rawResponse(JSON_LINES, 'JSON Lines. A complete export ends with `{"type":"end"}`') },
  }),
  async (c) => {
    await auditRequest(c, { action: "export.started", target: c.var.tenant.id });
    // A session that has just begun is not on the tenant's list yet.
    await scheduler.wait(limits.directoryLagMs * 1.25);
    const read: Ask = (address, call, args) => askObject(c, address, call, args);
    return streamText(exportTenant(read, c.var.tenant.id, c.var.network.now()), JSON_LINES);
  },
);

transferRoutes.openapi(
  route("POST /v1/import", "Add an export to the tenant. It is safe to repeat", {
    ...startsWork("admin"),
    request: { body: { required: true, content } },
    responses: { 200: jsonResponse(importReportSchema, "What was imported") },
  }),
  async (c) => {
    const target = c.var.tenant.id;
    await auditRequest(c, { action: "import.started", target });
    try {
      const report = await importTenant(whileNotFull(c), c.req.raw.body ?? new Blob([]).stream());
      const { sessions, files, tasks } = report;
      await auditRequest(c, { action: "import.ended", target, details: { sessions, files, tasks } });
      return c.json(report, 200);
    } finally {
      forgetTenant(c);
    }
  },
);
