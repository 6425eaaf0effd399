import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { errorSchema, warningsSchema } from "../api/problems.ts";
import { jsonResponse, type Router, route } from "./kit.ts";
import { jsonSchemaIn } from "./warnings.ts";

const warnings = warningsSchema.optional().describe("The parts of the request that had no effect");
const refusal = jsonResponse(z.object({ error: errorSchema }).meta({ id: "Error" }), "A refusal, with its cause");

const documentRoute = route("GET /openapi.json", "This document", {
  responses: { 200: { description: "An OpenAPI 3.1 document" } },
});

function describe(app: Router): string {
  const registry = app.openAPIRegistry;
  const bearer = { type: "http", scheme: "bearer" } as const;
  registry.registerComponent("securitySchemes", "key", { ...bearer, description: "A tenant's key, with its scope" });
  registry.registerComponent("securitySchemes", "operator", { ...bearer, description: "COVEY_ADMIN_KEY" });
  registry.registerComponent("securitySchemes", "userToken", { ...bearer, description: "An end user's token" });
  for (const definition of registry.definitions) {
    if (definition.type === "route") definition.route = withCommonAnswers(definition.route);
  }
  const info = { title: "Covey", version: manifest.version, description: manifest.description };
  return JSON.stringify(app.getOpenAPI31Document({ openapi: "3.1.0", info }));
}

/** Any route may refuse, and any may warn. */
function withCommonAnswers(config: RouteConfig): RouteConfig {
  const responses = Object.entries(config.responses).map(([status, response]) => {
    const schema = jsonSchemaIn(response);
    if (!(schema instanceof z.ZodObject) || "warnings" in schema.shape || !("content" in response))
      return [status, response];
    const json = { schema: schema.extend({ warnings }) };
    return [status, { ...response, content: { ...response.content, "application/json": json } }];
  });
  return { ...config, responses: { default: refusal, ...Object.fromEntries(responses) } };
}

/** The document is made at the first request for it, so that no start waits for it. */
export function serveOpenApi(app: Router): void {
  let document: string | undefined;
  app.openapi(documentRoute, (c) => {
    document ??= describe(app);
    return c.body(document, 200, { "content-type": "application/json" });
  });
}
