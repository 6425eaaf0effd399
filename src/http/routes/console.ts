import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import { watcherQuery } from "../../actor/watcher.ts";
import { keyHolderSchema } from "../../api/credentials.ts";
import { type Page, pageOf, pagingQuery } from "../../api/pages.ts";
import { conversationSchema, entriesQuery, queuedMessageSchema } from "../../api/sessions.ts";
import { eventId, stepPageSchema, stepsQuery, treeQuery } from "../../api/tree.ts";
import { resolveKey } from "../../objects/session/keys.ts";
import { listConversations, listEntries, listQueued } from "../../objects/session/review.ts";
import { readSteps } from "../../objects/session/steps.ts";
import { treeEndpoint } from "../../objects/tenant/tree-stream.ts";
import { Refusal } from "../../refusal.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  eventsResponse,
  jsonResponse,
  rawResponse,
  route,
  scoped,
} from "../kit.ts";
import { addressOf, sessionParams } from "../session-key.ts";

export const consoleRoutes = createRouter();

/** The page's files are loaded by the first request for one, so that no start waits for them. */
async function serveFile(c: AppContext, name: string): Promise<Response> {
  const { fileResponse } = await import("../../console/serve.ts");
  return fileResponse(name, c.req.header("if-none-match"));
}

consoleRoutes.openapi(
  route("GET /console", "The console, which asks for a key", {
    responses: { 200: rawResponse("text/html", "A web page") },
  }),
  (c) => serveFile(c, "index.html"),
);
consoleRoutes.get("/console/", (c) => c.redirect("/console"));
consoleRoutes.get("/console/:file", (c) => serveFile(c, c.req.param("file")));

consoleRoutes.openapi(
  route("GET /v1/tree/events", "Follow every task of a tree, by server-sent events", {
    ...scoped("read", "token"),
    request: {
      query: treeQuery,
      headers: z.object({ "last-event-id": eventId }),
    },
    responses: { 200: eventsResponse("TreeEvent", "The tree as it stands, then its changes") },
  }),
  (c) => {
    const { rootSessionKey, rootRunId, after } = c.req.valid("query");
    if (rootSessionKey === undefined && rootRunId === undefined) {
      throw new Refusal(400, "invalid_request", "Name the tree, with `rootSessionKey` or `rootRunId`.");
    }
    const { tenant, network } = c.var;
    const query = watcherQuery(c.var.key.id, tenant, c.var.token?.expiresAtMs);
    query.set("after", c.req.valid("header")["last-event-id"] ?? after ?? "");
    if (rootSessionKey !== undefined)
      query.set("rootSessionKey", resolveKey(tenant.config, rootSessionKey, c.var.token?.agentId));
    if (rootRunId !== undefined) query.set("rootRunId", rootRunId);
    if (c.var.user) query.set("user", c.var.user.id);
    const request = new Request(`https://tenant${treeEndpoint.name}?${query}`, c.req.raw);
    return network.fetch({ tenant: tenant.uid, address: TENANT }, request);
  },
);

consoleRoutes.openapi(
  route(
    "GET /v1/sessions/{key}/steps",
    "List a session's model and tool calls, with their times and without their text",
    {
      ...scoped("read", "token"),
      request: {
        params: sessionParams,
        query: stepsQuery,
      },
      responses: { 200: jsonResponse(stepPageSchema, "A page") },
    },
  ),
  async (c) =>
    c.json(await askObject(c, await addressOf(c, c.req.valid("param").key), readSteps, c.req.valid("query")), 200),
);

consoleRoutes.openapi(
  route("GET /v1/sessions/{key}/conversations", "List a session's conversations, the newest first. `/new` ends one", {
    ...scoped("read", "token"),
    request: { params: sessionParams, query: pagingQuery },
    responses: { 200: jsonResponse(pageOf(conversationSchema), "A page") },
  }),
  async (c) =>
    c.json(
      await askObject(c, await addressOf(c, c.req.valid("param").key), listConversations, c.req.valid("query")),
      200,
    ),
);

consoleRoutes.openapi(
  route(
    "GET /v1/sessions/{key}/entries",
    "Read a range of entries from any of a session's conversations, without the bytes of images",
    {
      ...scoped("read", "token"),
      request: { params: sessionParams, query: entriesQuery },
      responses: { 200: jsonResponse(pageOf(z.any().describe("As a line of the transcript")), "A page") },
    },
  ),
  async (c) =>
    c.json<Page<unknown>, 200>(
      await askObject(c, await addressOf(c, c.req.valid("param").key), listEntries, c.req.valid("query")),
      200,
    ),
);

consoleRoutes.openapi(
  route("GET /v1/sessions/{key}/queue", "List the messages and steers that a session has yet to read", {
    ...scoped("read", "token"),
    request: { params: sessionParams },
    responses: { 200: jsonResponse(pageOf(queuedMessageSchema), "All of them, the oldest first") },
  }),
  async (c) => {
    const data = await askObject(c, await addressOf(c, c.req.valid("param").key), listQueued, undefined);
    return c.json({ data, next: null }, 200);
  },
);

consoleRoutes.openapi(
  route("GET /v1/me", "Say whose key this is, and what it may do", {
    ...scoped("read", "header"),
    responses: { 200: jsonResponse(keyHolderSchema, "The tenant and the key") },
  }),
  (c) => c.json({ tenant: c.var.tenant.id, keyId: c.var.key.id, scope: c.var.key.scope }, 200),
);
