import type { MiddlewareHandler } from "hono";
import { defineCache } from "../actor/shared-cache.ts";
import { allowedOrigins } from "../config/origins.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { limits } from "../limits/index.ts";
import { isOriginListed } from "../objects/registry/protocol.ts";
import { askRegistry } from "./access.ts";
import type { AppContext, AppEnv } from "./context.ts";

// A preflight carries no key, so it names no tenant. It passes if any tenant lists the origin. The answer to the request
// itself is open to the page only if the key's own tenant lists it.

const API_PATH = /^\/(v1\/|mcp$|tools\/)/;
const PREFLIGHT_SECONDS = 600;
const ORIGIN_CHARS = 300;

/** When the registry last said that an origin is listed. */
const listedAtMs = defineCache<number>("origins");

async function anyTenantLists(c: AppContext, origin: string): Promise<boolean> {
  const { network } = c.var;
  if (network.now() - (listedAtMs(network).get(origin) ?? 0) < limits.tenantCacheMs) return true;
  const isListed = await askRegistry(c, isOriginListed, origin).catch(() => false);
  if (isListed) listedAtMs(network).set(origin, network.now(), origin.length);
  return isListed;
}

async function answerPreflight(c: AppContext, origin: string): Promise<Response> {
  const headers = new Headers({ vary: "Origin, Access-Control-Request-Headers" });
  if (await anyTenantLists(c, origin)) {
    headers.set("access-control-allow-origin", origin);
    headers.set("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE");
    headers.set("access-control-allow-headers", c.req.header("access-control-request-headers") ?? "authorization");
    headers.set("access-control-max-age", String(PREFLIGHT_SECONDS));
  }
  return new Response(null, { status: 204, headers });
}

async function mayRead(c: AppContext, origin: string): Promise<boolean> {
  const tenant = c.get("tenant") as TenantSnapshot | undefined;
  if (tenant) return allowedOrigins(tenant.config).some((it) => it === origin || it === "*");
  // A page must be able to read why its token or its request was refused.
  return c.res.status >= 400 && anyTenantLists(c, origin);
}

/** Lets the pages of `http.allowedOrigins` call the API. */
export const allowOrigins: MiddlewareHandler<AppEnv> = async (c, next) => {
  const origin = c.req.header("origin");
  if (!origin || origin.length > ORIGIN_CHARS || !API_PATH.test(c.req.path)) return next();
  if (c.req.method === "OPTIONS" && c.req.header("access-control-request-method")) return answerPreflight(c, origin);
  await next();
  if (c.res.webSocket || !(await mayRead(c, origin))) return;
  c.header("access-control-allow-origin", origin);
  c.header("access-control-expose-headers", "*");
  c.header("vary", "Origin", { append: true });
};
