import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Warning } from "../api/problems.ts";
import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import type { AppContext } from "./context.ts";
import { type Unused, unusedFields } from "./unused.ts";

const JSON_TYPE = "application/json";
const PATH_CHARS = 64;

/** Tells the caller, in the route's answer, that a part of the request had no effect. */
export function warn(c: AppContext, path: string, message: string): void {
  const { warnings } = c.var;
  const shown = path.slice(0, PATH_CHARS).toWellFormed();
  if (warnings.length > limits.requestWarnings || warnings.some((it) => it.path === shown)) return;
  const isOneTooMany = warnings.length === limits.requestWarnings;
  warnings.push(isOneTooMany ? { path: "", message: "Further fields were ignored." } : { path: shown, message });
}

/** `guards` are the fields that limit something. To run without one that was misspelt would do harm. */
export function warnOfUnused(c: AppContext, fields: Iterable<Unused>, guards: string[] = []): void {
  for (const field of fields) {
    if (guards.length === 0 && c.var.warnings.length > limits.requestWarnings) return;
    const { path, meant } = field;
    const right = meant === undefined ? [] : [...path.slice(0, -1), meant];
    const hint = meant === undefined ? "" : ` Did you mean \`${right.join(".")}\`?`;
    if (guards.includes(right[0] ?? "")) {
      throw new Refusal(
        400,
        "invalid_request",
        `${path.join(".").slice(0, PATH_CHARS)}: There is no such field.${hint}`,
      );
    }
    warn(c, path.join("."), `This route does not use it, so it was ignored.${hint}`);
  }
}

export function jsonSchemaIn(part: object | undefined): unknown {
  return (part as { content?: Record<string, { schema?: unknown }> } | undefined)?.content?.[JSON_TYPE]?.schema;
}

async function warnOfUnreadBody(c: AppContext): Promise<void> {
  const text = (await c.req.text()).trim();
  const sent: unknown = text && (await c.req.json().catch(() => text));
  if (typeof sent === "object" && !Array.isArray(sent)) warnOfUnused(c, unusedFields(sent, {}));
  else if (text) warn(c, "body", "This route takes no body, so it was ignored.");
}

async function withWarnings(response: Response, warnings: Warning[], inBody: boolean): Promise<Response> {
  if (inBody && response.headers.get("content-type")?.startsWith(JSON_TYPE)) {
    const body = await response.json<{ warnings?: Warning[] }>();
    return new Response(JSON.stringify({ ...body, warnings: [...(body.warnings ?? []), ...warnings] }), response);
  }
  const marked = new Response(response.body, response);
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  marked.headers.set("x-covey-warnings", JSON.stringify(warnings).replace(/[^ -~]/g, escaped));
  return marked;
}

/**
 * Runs a route's handler, and reports every field of the query and the body that the route's schemas left out.
 * The warnings go in a JSON answer of Covey's own, and in a header of any other, such as a file or a stream.
 */
export async function answerWithWarnings(
  c: AppContext,
  route: RouteConfig,
  handle: () => Response | Promise<Response>,
): Promise<Response> {
  c.set("warnings", []);
  const { query, body, headers } = route.request ?? {};
  const parsed = (target: "query" | "json"): unknown => c.req.valid(target as never) ?? {};
  warnOfUnused(c, unusedFields(c.req.query(), parsed("query"), query));
  const schema = jsonSchemaIn(body);
  if (schema && c.req.header("content-type")) {
    warnOfUnused(c, unusedFields(await c.req.json(), parsed("json"), schema), route["x-guards"]);
  }
  if (!body && c.req.raw.body) await warnOfUnreadBody(c);
  const takesKey = headers instanceof z.ZodObject && "idempotency-key" in headers.shape;
  if (c.req.method === "POST" && c.req.header("idempotency-key") && !takesKey)
    warn(c, "Idempotency-Key", "This route does not use it, so a repeat of the request is carried out again.");
  const response = await handle();
  const { warnings } = c.var;
  if (warnings.length === 0) return response;
  return withWarnings(response, warnings, jsonSchemaIn(route.responses[response.status]) !== undefined);
}
