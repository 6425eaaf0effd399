import { z } from "zod";
import { sessionAddress } from "../../../actor/address.ts";
import { fillSecrets } from "../../../config/secrets.ts";
import { findAccess } from "../../../http/access.ts";
import { authenticate } from "../../../http/auth.ts";
import {
  type AppContext,
  admitWork,
  askObject,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  route,
  scoped,
} from "../../../http/kit.ts";
import { warnIfKeyReused } from "../../../http/repeats.ts";
import { actForUser, userInHeader } from "../../../http/users.ts";
import { warn } from "../../../http/warnings.ts";
import { Refusal } from "../../../refusal.ts";
import { hookCalled, hookSchema, hookSessionKey } from "../agent-hook.ts";
import { sameSecret, sha256 } from "../digest.ts";
import { noteOrigin } from "./files.ts";

const acceptedSchema = z.object({ ok: z.literal(true), runId: z.string(), sessionKey: z.string() });

export const hookRoutes = createRouter();

/** `hooks.token` names no tenant, so it can only stand for the local one. */
async function enterByConfigToken(c: AppContext): Promise<boolean> {
  const tenant = c.env.COVEY_DEV === "true" ? (await findAccess(c, "default"))?.snapshot : undefined;
  const token = tenant?.config.hooks.token;
  if (!tenant || !token) return false;
  if (!sameSecret(c.req.header("authorization") ?? "", `Bearer ${fillSecrets(token, tenant)}`)) return false;
  c.set("tenant", tenant);
  const user = userInHeader(c);
  if (user !== undefined) await actForUser(c, user);
  return true;
}

async function admitHook(c: AppContext, next: () => Promise<void>): Promise<void> {
  const token = c.req.header("x-openclaw-token");
  if (token && !c.req.header("authorization")) {
    c.req.raw = new Request(c.req.raw);
    c.req.raw.headers.set("authorization", `Bearer ${token}`);
  }
  await authenticate(c, "hook", "header").catch(async (error: unknown) => {
    if (!(await enterByConfigToken(c))) throw error;
  });
  if (!c.var.tenant.config.hooks.enabled)
    throw new Refusal(404, "not_found", "Hooks are off. Set hooks.enabled to true.");
  admitWork(c);
  await next();
}

hookRoutes.openapi(
  route("POST /hooks/agent", "Start a run, and deliver its answer to a chat", {
    ...scoped("hook", "header"),
    middleware: admitHook,
    request: { headers: idempotencyHeaders, body: jsonBody(hookSchema) },
    responses: { 200: jsonResponse(acceptedSchema, "The run is stored") },
  }),
  async (c) => {
    const body = c.req.valid("json");
    const idempotencyKey = c.req.valid("header")["idempotency-key"] ?? body.idempotencyKey;
    // A repeat must reach the session that remembers the first.
    const freshId = idempotencyKey ? sha256(idempotencyKey).slice(0, 32) : crypto.randomUUID();
    const sessionKey = hookSessionKey(c.var.tenant.config, body, freshId);
    const [address, hook] = [sessionAddress(sessionKey), { ...body, idempotencyKey }];
    if (body.idempotencyKey && body.idempotencyKey !== idempotencyKey)
      warn(c, "idempotencyKey", "The header Idempotency-Key was used in its place.");
    for (const field of ["channel", "to", "threadId", "accountId"] as const)
      if (body.deliver === false && body[field]) warn(c, field, "`deliver` is false, so the answer goes to no chat.");
    if (idempotencyKey) await warnIfKeyReused(c, address, [`hook/${idempotencyKey}`], hook);
    if (c.var.tenant.config.channels.webhook) await noteOrigin(c);
    const runId = await askObject(c, address, hookCalled, hook);
    return c.json({ ok: true as const, runId, sessionKey }, 200);
  },
);
