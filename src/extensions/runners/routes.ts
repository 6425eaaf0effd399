import { z } from "zod";
import { type Address, TENANT } from "../../actor/address.ts";
import { pageOf } from "../../api/pages.ts";
import { runnerSchema } from "../../api/runners.ts";
import { namedRunners } from "../../config/runners.ts";
import { runnerName } from "../../config/sections/exec.ts";
import { type AppContext, askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../../http/kit.ts";
import { listKeys } from "../../objects/tenant/keys.ts";
import { Refusal } from "../../refusal.ts";
import { BATCH_ENTRIES } from "./file-wire.ts";
import { answerEndpoint, controlEndpoint, exchange, findWorkspace, greet, hubAddress, readStatus } from "./protocol.ts";
import { exchangeSchema, instanceSchema } from "./wire.ts";
import { applyChanges, listEntries, readFiles } from "./workspace.ts";

const params = z.object({ name: runnerName });
const commandParams = params.extend({ id: z.string().max(100) });
const query = z.object({ instance: instanceSchema });
const BINARY = { "application/octet-stream": { schema: z.string().meta({ format: "binary" }) } };

function ownHub(c: AppContext): Address {
  const name = c.req.param("name") ?? "";
  const { scope, name: keyName } = c.var.key;
  if (scope === "runner" && keyName === name) return hubAddress(name);
  throw new Refusal(403, "forbidden", `This key is not for the runner "${name}".`);
}

function workspaceOf(c: AppContext, instance: string): Promise<{ workspace: Address; sessionKey: string }> {
  return askObject(c, ownHub(c), findWorkspace, { keyId: c.var.key.id, instance, id: c.req.param("id") ?? "" });
}

export const runnerRoutes = createRouter();

runnerRoutes.openapi(
  route("GET /v1/runners", "List the runners that have a key, or that the config names", {
    ...scoped("admin"),
    responses: { 200: jsonResponse(pageOf(runnerSchema), "All of them") },
  }),
  async (c) => {
    const keys = (await askObject(c, TENANT, listKeys, undefined)).filter(({ scope }) => scope === "runner");
    const names = [...new Set([...keys.map(({ name }) => name), ...namedRunners(c.var.tenant.config)])].sort();
    const rows = names.map(async (name) => ({
      name,
      ...(await askObject(c, hubAddress(name), readStatus, undefined)),
    }));
    return c.json({ data: await Promise.all(rows), next: null }, 200);
  },
);

runnerRoutes.openapi(
  route("GET /v1/runners/{name}/socket", "For covey runner: connect", {
    ...scoped("runner"),
    request: {
      params,
      query: query.extend({
        sandbox: z.string().max(100).default("none"),
        offers: z.string().max(8000).default("").describe("With commas between them"),
        dial: z.string().max(100).optional().describe("Connects the program that the service has asked for"),
      }),
    },
    responses: { 101: { description: "A WebSocket" } },
  }),
  async (c) => {
    const address = ownHub(c);
    if (c.req.header("upgrade")?.toLowerCase() !== "websocket") {
      throw new Refusal(400, "invalid_request", "This route takes only a WebSocket.");
    }
    const { instance, sandbox, offers, dial } = c.req.valid("query");
    const caller = { keyId: c.var.key.id, instance };
    if (!dial) await askObject(c, address, greet, { ...caller, sandbox, offers: offers.split(",").filter(Boolean) });
    const endpoint = dial ? answerEndpoint : controlEndpoint;
    const url = `https://hub${endpoint.name}?${new URLSearchParams({ ...caller, id: dial ?? "" })}`;
    const request = new Request(url, { headers: { upgrade: "websocket" } });
    return c.var.network.fetch({ tenant: c.var.tenant.uid, address }, request);
  },
);

runnerRoutes.openapi(
  route("POST /v1/runners/{name}/exchange", "For covey runner: report on commands, and take orders", {
    ...scoped("runner"),
    request: { params, body: jsonBody(exchangeSchema) },
    responses: { 200: jsonResponse(z.unknown(), "The next orders") },
  }),
  async (c) => c.json(await askObject(c, ownHub(c), exchange, { ...c.req.valid("json"), keyId: c.var.key.id }), 200),
);

runnerRoutes.openapi(
  route("GET /v1/runners/{name}/commands/{id}/files", "For covey runner: list a command's workspace", {
    ...scoped("runner"),
    request: { params: commandParams, query: query.extend({ digest: z.string().max(100).optional() }) },
    responses: { 200: jsonResponse(z.unknown(), "Its files and folders") },
  }),
  async (c) => {
    const { instance, digest } = c.req.valid("query");
    const { workspace } = await workspaceOf(c, instance);
    return c.json(await askObject(c, workspace, listEntries, { digest }), 200);
  },
);

runnerRoutes.openapi(
  route("POST /v1/runners/{name}/commands/{id}/reads", "For covey runner: read files of that workspace", {
    ...scoped("runner"),
    request: {
      params: commandParams,
      query,
      body: jsonBody(z.object({ paths: z.array(z.string()).max(BATCH_ENTRIES) })),
    },
    responses: { 200: { description: "The files", content: BINARY } },
  }),
  async (c) => {
    const { workspace } = await workspaceOf(c, c.req.valid("query").instance);
    const packed = await askObject(c, workspace, readFiles, c.req.valid("json"));
    return new Response(packed, { headers: { "content-type": "application/octet-stream" } });
  },
);

runnerRoutes.openapi(
  route("POST /v1/runners/{name}/commands/{id}/changes", "For covey runner: change files of that workspace", {
    ...scoped("runner"),
    request: { params: commandParams, query, body: { content: BINARY } },
    responses: { 200: jsonResponse(z.unknown(), "What became of each change") },
  }),
  async (c) => {
    const { workspace, sessionKey } = await workspaceOf(c, c.req.valid("query").instance);
    const packed = new Uint8Array(await c.req.arrayBuffer());
    return c.json(await askObject(c, workspace, applyChanges, { packed, by: sessionKey }), 200);
  },
);
