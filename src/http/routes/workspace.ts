import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Address } from "../../actor/address.ts";
import { agentWorkspace } from "../../actor/address.ts";
import { fileInfoSchema, filesQuery } from "../../api/files.ts";
import { pageOf } from "../../api/pages.ts";
import { assertAgent } from "../../objects/session/keys.ts";
import { findWorkspace } from "../../objects/session/tools/files/workspace.ts";
import { PROMPT_FILES } from "../../objects/tenant/prompt-files.ts";
import { deleteFile, listFiles, readFile, writeFile } from "../../objects/workspace/protocol.ts";
import { asText } from "../../objects/workspace/text.ts";
import { Refusal } from "../../refusal.ts";
import { forgetTenant } from "../access.ts";
import { type AppContext, askObject, createRouter, jsonResponse, route, scoped } from "../kit.ts";
import { addressOf } from "../session-key.ts";

const path = z.string().describe("The file's path, slashes included");
const agent = z.object({ id: z.string() });
const session = z.object({ key: z.string() });
const bytes = { schema: { type: "string", format: "binary" } } as const;
const listed = { 200: jsonResponse(pageOf(fileInfoSchema), "The files at any depth, in the order of their paths") };
const served = {
  200: { description: "The file's bytes", content: { "application/octet-stream": bytes, "text/plain": bytes } },
};

export const workspaceRoutes = createRouter();

/** OpenAPI cannot say that a parameter spans slashes, so the route is documented in one form and matched in another. */
function fileRoute<const Route extends RouteConfig>(route: Route): Route {
  const { middleware: _, ...documented } = route;
  workspaceRoutes.openAPIRegistry.registerPath(documented);
  return { ...route, path: `${route.path}{.+}`, hide: true };
}

function ofAgent(c: AppContext, id: string): Address {
  assertAgent(c.var.tenant.config, id);
  return agentWorkspace(id);
}

async function ofSession(c: AppContext, key: string): Promise<Address> {
  return askObject(c, await addressOf(c, key), findWorkspace, {});
}

/** A model wrote the file, so a browser must never take it for a page of this origin. */
async function serve(c: AppContext, workspace: Address, path: string): Promise<Response> {
  const file = await askObject(c, workspace, readFile, { path });
  const type = asText(file.bytes) === undefined ? "application/octet-stream" : "text/plain; charset=utf-8";
  const modified = new Date(file.modifiedAtMs).toUTCString();
  return new Response(file.bytes, {
    headers: { "content-type": type, "x-content-type-options": "nosniff", "last-modified": modified },
  });
}

/** After this, the next request's prompt has the change. */
function confirm(c: AppContext, { path, settled }: { path: string; settled: boolean }): void {
  if (PROMPT_FILES.includes(path)) forgetTenant(c);
  if (!settled) throw new Refusal(503, "unavailable", "The change is stored, but has not reached the prompts yet.", 1);
}

workspaceRoutes.openapi(
  route("GET /v1/agents/{id}/files", "List the files of an agent's workspace", {
    ...scoped("read", "header"),
    request: { params: agent, query: filesQuery },
    responses: listed,
  }),
  async (c) => c.json(await askObject(c, ofAgent(c, c.req.valid("param").id), listFiles, c.req.valid("query")), 200),
);

workspaceRoutes.openapi(
  fileRoute({
    method: "get",
    path: "/v1/agents/{id}/files/{path}",
    summary: "Read a file of an agent's workspace",
    ...scoped("read", "header"),
    request: { params: agent.extend({ path }) },
    responses: served,
  }),
  (c) => serve(c, ofAgent(c, c.req.valid("param").id), c.req.valid("param").path),
);

workspaceRoutes.openapi(
  fileRoute({
    method: "put",
    path: "/v1/agents/{id}/files/{path}",
    summary: "Write a file. The body is its bytes",
    ...scoped("admin", "header"),
    request: {
      params: agent.extend({ path }),
      query: z.object({ executable: z.enum(["true", "false"]).optional() }),
      body: { content: { "*/*": bytes } },
    },
    responses: { 200: jsonResponse(fileInfoSchema, "Stored") },
  }),
  async (c) => {
    const { id, path } = c.req.valid("param");
    if (c.var.tenant.full) throw new Refusal(429, "over_quota", c.var.tenant.full, 3600);
    const content = new Uint8Array(await c.req.arrayBuffer());
    const executable = c.req.valid("query").executable === "true";
    const { settled, ...file } = await askObject(c, ofAgent(c, id), writeFile, { path, bytes: content, executable });
    confirm(c, { path: file.path, settled });
    return c.json(file, 200);
  },
);

workspaceRoutes.openapi(
  fileRoute({
    method: "delete",
    path: "/v1/agents/{id}/files/{path}",
    summary: "Delete a file",
    ...scoped("admin", "header"),
    request: { params: agent.extend({ path }) },
    responses: { 200: jsonResponse(fileInfoSchema.pick({ path: true }), "Deleted") },
  }),
  async (c) => {
    const { id, path } = c.req.valid("param");
    const deleted = await askObject(c, ofAgent(c, id), deleteFile, { path });
    confirm(c, deleted);
    return c.json({ path: deleted.path }, 200);
  },
);

workspaceRoutes.openapi(
  route("GET /v1/sessions/{key}/files", "List the files of the workspace that a session uses", {
    ...scoped("read", "header"),
    request: { params: session, query: filesQuery },
    responses: listed,
  }),
  async (c) => {
    const workspace = await ofSession(c, c.req.valid("param").key);
    return c.json(await askObject(c, workspace, listFiles, c.req.valid("query")), 200);
  },
);

workspaceRoutes.openapi(
  fileRoute({
    method: "get",
    path: "/v1/sessions/{key}/files/{path}",
    summary: "Read a file of the workspace that a session uses",
    ...scoped("read", "header"),
    request: { params: session.extend({ path }) },
    responses: served,
  }),
  async (c) => serve(c, await ofSession(c, c.req.valid("param").key), c.req.valid("param").path),
);
