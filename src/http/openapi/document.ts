import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { EVENT_SCHEMAS, WEBHOOKS } from "../../api/event-schemas.ts";
import { errorSchema, warningsSchema } from "../../api/problems.ts";
import { USER_HEADER } from "../../api/users.ts";
import { limits } from "../../limits/index.ts";
import { jsonBody, jsonResponse, type Router } from "../kit.ts";
import { jsonSchemaIn } from "../warnings.ts";
import { type Document, nameSchemas, type Schema } from "./names.ts";
import { operationIdOf } from "./operation-ids.ts";

const warnings = warningsSchema.optional().describe("The parts of the request that had no effect");
const refusal = jsonResponse(z.object({ error: errorSchema }).meta({ id: "Error" }), "A refusal, with its cause");

/** The streams of OpenAI's protocols, whose last event is not JSON. */
const ENDS_WITH_DONE = /\/(ChatCompletionChunk|ResponseEvent)$/;

const signature = z.object({
  "webhook-id": z.string().describe("The same on every attempt"),
  "webhook-timestamp": z.string(),
  "webhook-signature": z.string().describe("As Standard Webhooks says"),
});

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

/** The library leaves a regular expression's flags at the end of its `pattern`. JSON Schema implies `u`, and has no other. */
function withoutFlags(pattern: string): string | undefined {
  const [, source, flags] = /^(.*[^\\])\/([a-z]+)$/s.exec(pattern) ?? [];
  if (!flags) return pattern;
  return flags === "u" ? source : undefined;
}

/** A route gives the schema of its events' JSON. OpenAPI describes the whole event, whose `data` is that as text. */
function wholeEvent(contentSchema: Schema): object {
  const json = { type: "string", contentMediaType: "application/json", contentSchema };
  const data = ENDS_WITH_DONE.test(contentSchema.$ref ?? "") ? { anyOf: [json, { const: "[DONE]" }] } : json;
  return {
    type: "object",
    required: ["data"],
    properties: { event: { type: "string" }, id: { type: "string" }, data },
  };
}

function correct(key: string, value: unknown): unknown {
  if (key === "pattern" && typeof value === "string") return withoutFlags(value);
  const schema = key === "text/event-stream" && (value as { schema?: Schema }).schema;
  return schema ? { schema: wholeEvent(schema) } : value;
}

/** The OpenAPI document of an app's routes. Call it once for an app, since it adds to the app's registry. */
export function describe(app: Router): Document {
  const registry = app.openAPIRegistry;
  const bearer = { type: "http", scheme: "bearer" } as const;
  registry.registerComponent("securitySchemes", "key", { ...bearer, description: "A tenant's key, with its scope" });
  registry.registerComponent("securitySchemes", "operator", { ...bearer, description: "COVEY_ADMIN_KEY" });
  registry.registerComponent("securitySchemes", "userToken", { ...bearer, description: "An end user's token" });
  const user = registry.registerComponent("parameters", "User", {
    name: USER_HEADER,
    in: "header",
    description: "The end user that a tenant's key acts for",
    schema: { type: "string", pattern: "^[!-~]+$", maxLength: limits.userIdChars },
  });
  for (const definition of registry.definitions) {
    if (definition.type !== "route") continue;
    const { route } = definition;
    const parameters = route["x-users"] ? [user.ref] : undefined;
    definition.route = { operationId: operationIdOf(route), parameters, ...withCommonAnswers(route) };
  }
  for (const [name, schema] of Object.entries(EVENT_SCHEMAS)) registry.register(name, schema);
  for (const [name, { summary, schema }] of Object.entries(WEBHOOKS)) {
    registry.registerWebhook({
      method: "post",
      path: name,
      summary,
      request: { headers: signature, body: jsonBody(registry.register(name, schema)) },
      responses: { "2XX": { description: "Taken" } },
    });
  }
  const info = { title: "Covey", version: manifest.version, description: manifest.description };
  const text = JSON.stringify(app.getOpenAPI31Document({ openapi: "3.1.0", info }), correct);
  return nameSchemas(JSON.parse(text));
}
