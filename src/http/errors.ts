import type { OpenAPIHono } from "@hono/zod-openapi";
import { HTTPException } from "hono/http-exception";
import type { ZodError } from "zod";
import { messageOf, Refusal, type RefusalStatus, refusalResponse } from "../refusal.ts";
import { type AppContext, type AppEnv, logRequest } from "./context.ts";

const LISTED_ISSUES = 5;
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

type Issue = ZodError["issues"][number];

/** A union says only "Invalid input". Where one of its forms fits but for something inside, that is the fault. */
function withinUnion(issue: Issue): Issue[] {
  const near =
    issue.code === "invalid_union" ? issue.errors.filter((form) => form.every(({ path }) => path.length)) : [];
  if (near.length !== 1) return [issue];
  const inner = near.flat().slice(0, LISTED_ISSUES);
  return inner.flatMap((it) => withinUnion({ ...it, path: [...issue.path, ...it.path] }));
}

export function invalidRequest({ issues }: ZodError, where: string): Refusal {
  const listed = issues
    .slice(0, LISTED_ISSUES)
    .flatMap(withinUnion)
    .slice(0, LISTED_ISSUES)
    .map((issue) => {
      const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
      return `${issue.path.join(".") || where}: ${message}`.slice(0, 400);
    });
  return new Refusal(400, "invalid_request", listed.join("; "));
}

export function refuseUnknownRoute(app: OpenAPIHono<AppEnv>, c: AppContext): Response {
  const { method, path } = c.req;
  const allowed = METHODS.filter((other) =>
    app.router.match(other, path)[0].some(([[, route]]) => route.method === other),
  );
  if (allowed.length === 0 || allowed.includes(method)) {
    const message = `There is no route ${method} ${path.slice(0, 200)}. /openapi.json lists the routes.`;
    return refusalResponse(new Refusal(404, "not_found", message));
  }
  const response = refusalResponse(new Refusal(405, "method_not_allowed", `This route takes ${allowed.join(", ")}.`));
  response.headers.set("allow", allowed.join(", "));
  return response;
}

function asRefusal(error: Error): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof HTTPException && error.status === 415) {
    return new Refusal(415, "unsupported_media_type", "Send the body with Content-Type: application/json.");
  }
  if (error instanceof HTTPException && error.status < 500) {
    return new Refusal(error.status as RefusalStatus, "invalid_request", error.message);
  }
  // The platform marks the errors of an object that is busy or has been restarted.
  if ("overloaded" in error || "retryable" in error) {
    return new Refusal(503, "unavailable", "The service is busy or restarting. Send the request again.", 1);
  }
  return undefined;
}

/** The one place where an error becomes a response. The cause of a fault goes to the log, and not to the caller. */
export function answerError(error: Error, c: AppContext): Response {
  const refusal = asRefusal(error);
  if (refusal) {
    const response = refusalResponse(refusal);
    if (refusal.status === 401) response.headers.set("www-authenticate", "Bearer");
    // The OpenAI SDKs retry a 429 by themselves, and a quota does not come back in seconds.
    if (refusal.type === "over_quota") response.headers.set("x-should-retry", "false");
    return response;
  }
  const errorId = crypto.randomUUID();
  logRequest(c, "error", "request.failed", { errorId, error: messageOf(error) });
  const message = `Covey failed to answer. The operator's log has the cause under ${errorId}.`;
  return Response.json({ error: { type: "internal", message } }, { status: 500 });
}
