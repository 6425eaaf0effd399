import { z } from "zod";
import { keyOf, TENANT } from "../../actor/address.ts";
import { userIdSchema } from "../../api/users.ts";
import { askObject, createRouter, jsonResponse, route, scoped, targetOf } from "../../http/kit.ts";
import { addressOf, sessionParams } from "../../http/session-key.ts";
import { streamText } from "../../http/stream-text.ts";
import type { Ask } from "../../http/transfer/export.ts";
import { limits } from "../../limits/index.ts";
import { unknownSession } from "../../objects/session/control.ts";
import { Refusal } from "../../refusal.ts";
import { beginExport, exportUser } from "./export.ts";
import { deleteSession, deleteUser } from "./protocol.ts";

const stateSchema = z.enum(["deleted", "deleting"]);
const userParams = z.object({ id: userIdSchema });

function responsesOf<Schema extends z.ZodType>(schema: Schema) {
  return { 200: jsonResponse(schema, "Erased"), 202: jsonResponse(schema, "The erasing goes on") };
}

export const erasureRoutes = createRouter();

erasureRoutes.openapi(
  route("DELETE /v1/sessions/{key}", "Stop a session and all below it, and erase their text", {
    ...scoped("write", "header"),
    request: { params: sessionParams },
    responses: responsesOf(z.object({ key: z.string(), state: stateSchema })),
  }),
  async (c) => {
    const { address } = targetOf(c, await addressOf(c, c.req.valid("param").key));
    const key = keyOf(address);
    const state = await askObject(c, TENANT, deleteSession, { address });
    if (!state) throw unknownSession(key);
    if (state === "closing") {
      const message = `The session ${key} is not empty yet. Its erasure goes on. Repeat this request before you use the key again.`;
      throw new Refusal(503, "unavailable", message, 5);
    }
    return c.json({ key, state }, state === "deleted" ? 200 : 202);
  },
);

erasureRoutes.openapi(
  route("DELETE /v1/users/{id}", "Stop a user's work, end their tokens and erase their data. Usage totals stay", {
    ...scoped("admin"),
    request: { params: userParams },
    responses: responsesOf(userParams.extend({ state: stateSchema })),
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    const state = await askObject(c, TENANT, deleteUser, { id });
    return c.json({ id, state }, state === "deleted" ? 200 : 202);
  },
);

erasureRoutes.openapi(
  route("GET /v1/users/{id}/export", "Download a user's sessions, tasks, files and jobs", {
    ...scoped("admin"),
    request: { params: userParams },
    responses: { 200: { description: 'JSON Lines. A complete export ends with `{"type":"end"}`' } },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    // A session that has just begun is not on the tenant's list yet.
    await scheduler.wait(limits.directoryLagMs * 1.25);
    const read: Ask = (address, call, args) => askObject(c, address, call, args);
    const header = { tenant: c.var.tenant.id, user: id, exportedAt: c.var.network.now() };
    return streamText(exportUser(read, header, await read(TENANT, beginExport, { id })), "application/x-ndjson");
  },
);
