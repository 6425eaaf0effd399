import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import {
  configCheckSchema,
  configQuery,
  configVersionSchema,
  providerSchema,
  rollbackSchema,
  savedSchema,
  storedConfigSchema,
} from "../../api/config.ts";
import { pageOf, pagingQuery } from "../../api/pages.ts";
import { checkSize } from "../../config/document.ts";
import { configJsonSchema } from "../../config/json-schema.ts";
import { placeRemarks } from "../../config/lines.ts";
import { loadConfig } from "../../config/load.ts";
import { BUILT_IN } from "../../models/built-in.ts";
import { getConfig, listConfigVersions, putConfig, rollBackConfig } from "../../objects/tenant/config-versions.ts";
import { Refusal } from "../../refusal.ts";
import { changeTenant } from "../access.ts";
import { askObject, createRouter, jsonBody, jsonResponse, rawResponse, route, scoped } from "../kit.ts";

const saved = jsonResponse(savedSchema, "The current version, and what Covey does not use of it");
const headers = z.object({
  "if-match": z
    .string()
    .regex(/^(\*|(W\/)?"\d+"|\d+)$/, 'Give the config\'s version, such as "3"')
    .optional()
    .describe("Refuse with 412 unless this is the current version"),
});

function versionIn(ifMatch: string | undefined): number | undefined {
  const digits = ifMatch?.match(/\d+/);
  return digits ? Number(digits[0]) : undefined;
}

const etag = (version: number): Record<string, string> => ({ etag: `"${version}"` });

export const configRoutes = createRouter();

configRoutes.openapi(
  route("PUT /v1/config", "Store a config file as a new version", {
    ...scoped("admin"),
    request: { headers, body: { required: true, content: { "text/plain": { schema: z.string().describe("JSON5") } } } },
    responses: { 200: saved },
  }),
  async (c) => {
    const ifVersion = versionIn(c.req.valid("header")["if-match"]);
    const result = await changeTenant(c, putConfig, { text: await c.req.text(), ifVersion });
    return c.json(result, 200, etag(result.version));
  },
);

configRoutes.openapi(
  route("GET /v1/config", "Read the config, with each credential as a reference to a secret", {
    ...scoped("admin"),
    request: { query: configQuery },
    responses: { 200: jsonResponse(storedConfigSchema, "The config") },
  }),
  async (c) => {
    const { version, document } = await askObject(c, TENANT, getConfig, c.req.valid("query"));
    return c.json({ version, config: JSON.parse(document) }, 200, etag(version));
  },
);

configRoutes.openapi(
  route("GET /v1/config/versions", "List the config's versions, the newest first", {
    ...scoped("admin"),
    request: { query: pagingQuery },
    responses: { 200: jsonResponse(pageOf(configVersionSchema), "A page") },
  }),
  async (c) => c.json(await askObject(c, TENANT, listConfigVersions, c.req.valid("query")), 200),
);

configRoutes.openapi(
  route("POST /v1/config/rollback", "Store an earlier version again as the newest", {
    ...scoped("admin"),
    request: { headers, body: jsonBody(rollbackSchema) },
    responses: { 200: saved },
  }),
  async (c) => {
    const ifVersion = versionIn(c.req.valid("header")["if-match"]);
    const result = await changeTenant(c, rollBackConfig, { ...c.req.valid("json"), ifVersion });
    return c.json(result, 200, etag(result.version));
  },
);

configRoutes.openapi(
  route("GET /v1/config/schema", "The config's JSON Schema. It needs no key, so that an editor can fetch it", {
    responses: { 200: rawResponse("application/json", "A JSON Schema") },
  }),
  (c) => {
    const schemaText = JSON.stringify(configJsonSchema(c.var.extensions.config));
    return c.body(schemaText, 200, { "content-type": "application/json" });
  },
);

configRoutes.openapi(
  route("POST /v1/config/check", "Say what is wrong with a config file, and at which lines. It stores nothing", {
    ...scoped("admin"),
    request: { body: { required: true, content: { "text/plain": { schema: z.string().describe("JSON5") } } } },
    responses: { 200: jsonResponse(configCheckSchema, "Its problems and warnings") },
  }),
  async (c) => {
    const text = await c.req.text();
    checkSize(text);
    try {
      const { warnings } = loadConfig(text, c.var.extensions.config);
      const messages = warnings.map(({ path, message }) => (path ? `${path}: ${message}` : message));
      return c.json({ problems: [], remarks: placeRemarks(text, messages) }, 200);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return c.json({ problems: placeRemarks(text, error.message.split("\n")), remarks: [] }, 200);
    }
  },
);

configRoutes.openapi(
  route(
    "GET /v1/config/providers",
    "List the providers that need no config: those that the operator pays for, and the built-in ones",
    {
      ...scoped("admin"),
      responses: { 200: jsonResponse(pageOf(providerSchema), "All of them") },
    },
  ),
  (c) => {
    const { granted } = c.var.tenant;
    const paid = Object.entries(granted).map(([id, { models }]) => ({ id, model: models[0]?.id }));
    const own = [...BUILT_IN].filter(([id]) => !Object.hasOwn(granted, id));
    const data = [...paid, ...own.map(([id, { secret, defaultModel }]) => ({ id, secret, model: defaultModel }))];
    return c.json({ data, next: null }, 200);
  },
);
