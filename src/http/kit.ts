import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { Handler, MiddlewareHandler } from "hono";
import { z } from "zod";
import { type Address, forUser, type Target } from "../actor/address.ts";
import { ask } from "../actor/ask.ts";
import type { Call } from "../actor/handlers.ts";
import type { Scope } from "../api/credentials.ts";
import type { EVENT_SCHEMAS } from "../api/event-schemas.ts";
import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import { countRequest, findAccess } from "./access.ts";
import { authenticate, authenticateOperator, authenticateScraper } from "./auth.ts";
import { type AppContext, type AppEnv, callerOf } from "./context.ts";
import { invalidRequest } from "./errors.ts";
import type { UserAccess } from "./users.ts";
import { answerWithWarnings } from "./warnings.ts";

export type { AppContext } from "./context.ts";
export type Router = OpenAPIHono<AppEnv>;

type Method = Uppercase<RouteConfig["method"]>;

/** Describes a route by its request line, such as `GET /v1/keys/{id}`. */
export function route<M extends Method, Path extends string, Rest extends Omit<RouteConfig, "method" | "path">>(
  line: `${M} /${Path}`,
  summary: string,
  rest: Rest,
): Rest & { method: Lowercase<M>; path: `/${Path}` } {
  const [method, path] = line.split(" ") as [M, `/${Path}`];
  return { method: method.toLowerCase() as Lowercase<M>, path, summary, ...rest };
}

/** Routes are added with `.openapi(route("GET /path", summary, { ...scoped("read"), request, responses }), handler)`. */
export function createRouter(): Router {
  const router = new OpenAPIHono<AppEnv>({
    defaultHook: (result) => {
      if (!result.success) throw invalidRequest(result.error, result.target === "json" ? "The body" : result.target);
    },
  });
  // Every route is added through here, so none can ignore a field without saying so.
  const add = router.openapi as (config: RouteConfig, handler: Handler<AppEnv>) => Router;
  router.openapi = ((config: RouteConfig, handler: Handler<AppEnv>) =>
    add(config, (c, next) => answerWithWarnings(c, config, () => handler(c, next)))) as Router["openapi"];
  return router;
}

interface Guard {
  security: Record<string, string[]>[];
  middleware: MiddlewareHandler<AppEnv>;
  "x-users"?: UserAccess;
}

function guard(scheme: string, scopes: string[], check: (c: AppContext) => Promise<void> | void): Guard {
  return {
    security: [{ [scheme]: scopes }],
    middleware: async (c, next) => {
      await check(c);
      await next();
    },
  };
}

function tenantGuard(scope: Scope, users: UserAccess | undefined, then?: (c: AppContext) => void): Guard {
  const { security, middleware } = guard("key", [scope], async (c) => {
    await authenticate(c, scope, users);
    then?.(c);
  });
  return { security: users === "token" ? [...security, { userToken: [] }] : security, middleware, "x-users": users };
}

/**
 * Spread into a route: it needs a tenant's key with this scope, and then has `c.var.tenant` and `c.var.key`. It refuses
 * requests for an end user, unless `users` lets them in.
 */
export function scoped(scope: Scope, users?: UserAccess): Guard {
  return tenantGuard(scope, users);
}

/** `scoped`, then `admitWork`. */
export function startsWork(scope: Scope = "write", users?: UserAccess): Guard {
  return tenantGuard(scope, users, admitWork);
}

export const operatorOnly: Guard = guard("operator", [], authenticateOperator);
export const operatorOrScraper: Guard = guard("operator", [], authenticateScraper);

/** Refuses new work for a tenant or a user that is over a limit, or a tenant that is suspended. A stop should not have to pass it. */
export function admitWork(c: AppContext): void {
  const { tenant, network } = c.var;
  if (tenant.full) throw new Refusal(429, "over_quota", tenant.full, 3600);
  if (tenant.suspended) throw new Refusal(403, "suspended", "This tenant is suspended. Its operator can resume it.");
  if (c.var.userRefusal) throw c.var.userRefusal;
  countRequest(network, tenant);
}

/** For a route that checks a signature and no key: sets `c.var.tenant`. An unknown name is a 404, and stores nothing. */
export async function enterTenant(c: AppContext, name: string): Promise<AppEnv["Variables"]["tenant"]> {
  const access = await findAccess(c, name);
  if (!access) throw new Refusal(404, "not_found", "There is no such tenant.");
  c.set("tenant", access.snapshot);
  return access.snapshot;
}

/** The object that an address means in this request: that of its tenant, and of its user if it has one. */
export function targetOf(c: AppContext, address: Address): Target {
  const { tenant, user } = c.var;
  return { tenant: tenant.uid, address: forUser(address, user), user };
}

/** Calls one of the request's tenant's objects, which first learns the state of the tenant that the request saw. */
export function askObject<Args, Result>(
  c: AppContext,
  address: Address,
  call: Call<Args, Result>,
  args: Args,
): Promise<Result> {
  const { network, tenant } = c.var;
  return ask(network, targetOf(c, address), call, args, tenant.revision, 0, callerOf(c));
}

export const idempotencyHeaders = z.object({
  "idempotency-key": z
    .string()
    .min(1)
    .max(limits.idempotencyKeyChars)
    .optional()
    .describe("A request that repeats a key gets the first one's answer, and starts nothing"),
});

export function jsonBody<Schema extends z.ZodType>(schema: Schema) {
  return { required: true, content: { "application/json": { schema } } } as const;
}

export function jsonResponse<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { description, content: { "application/json": { schema } } } as const;
}

/** Refers to a schema of `api/event-schemas.ts`, without loading it. */
export function schemaNamed(name: keyof typeof EVENT_SCHEMAS): { schema: { $ref: string } } {
  return { schema: { $ref: `#/components/schemas/${name}` } };
}

/** An answer that the handler makes itself, such as a download. Its type is hidden from the router's check. */
export function rawResponse(mediaType: string, description: string, media: object = {}): { description: string } {
  const response = { description, content: { [mediaType]: media } };
  return response;
}

/** Server-sent events. The schema is that of each event's `data`. */
export function eventsResponse(name: keyof typeof EVENT_SCHEMAS, description: string): { description: string } {
  return rawResponse("text/event-stream", description, schemaNamed(name));
}
