import { Webhook, WebhookVerificationError } from "standardwebhooks";
import type { CapReached, TaskEnded, ToolCall } from "./generated.ts";
import { check, type Schema } from "./schema.ts";

/** A request is not one that Covey has signed with this secret in the last five minutes. */
export class SignatureError extends Error {
  override name = "SignatureError";
}

/** A tool throws it to tell the model what is wrong. The model sees no other error's message. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** A tool returns it to give its result later, with `finishToolCall`. */
export const LATER: unique symbol = Symbol.for("covey.later");

/** It returns text, a JSON value or `LATER`. */
export type Tool<Args = Record<string, unknown>> = (args: Args, call: ToolCall) => unknown;

async function verified(webhook: Webhook, request: Request): Promise<unknown> {
  const body = await request.text();
  try {
    return webhook.verify(body, Object.fromEntries(request.headers));
  } catch (error) {
    throw error instanceof WebhookVerificationError ? new SignatureError(`${error.message}.`) : error;
  }
}

/** The body of a request to a `callbackUrl` or a `capCallbackUrl`, if its signature is good. */
export async function verifyCallback(request: Request, secret: string): Promise<TaskEnded | CapReached> {
  return (await verified(new Webhook(secret), request)) as TaskEnded | CapReached;
}

/** A tool whose arguments are checked, and typed, by a schema. */
export function tool<Args>(schema: Schema<Args>, run: Tool<Args>): Tool {
  return async (args, call) => {
    const checked = await check(schema, args);
    if ("problem" in checked) throw new ToolError(checked.problem);
    return run(checked.value, call);
  };
}

async function answer(tools: Record<string, Tool>, call: ToolCall): Promise<Response> {
  const run = Object.hasOwn(tools, call.tool) && tools[call.tool];
  if (!run) return new Response(`This server has no tool ${call.tool}.`, { status: 404 });
  const result = await run(call.args, call);
  if (result === LATER) return new Response(null, { status: 202 });
  return typeof result === "string" ? new Response(result) : Response.json(result ?? null);
}

/** A handler for the `url` of the tools under `tools.http`. It runs a tool only for a request that Covey has signed. */
export function serveTools(secret: string, tools: Record<string, Tool>): (request: Request) => Promise<Response> {
  const webhook = new Webhook(secret);
  return async (request) => {
    try {
      return await answer(tools, (await verified(webhook, request)) as ToolCall);
    } catch (error) {
      if (error instanceof SignatureError) return new Response(error.message, { status: 401 });
      if (error instanceof ToolError) return new Response(error.message, { status: 422 });
      console.error(error);
      return new Response("The tool failed. The app's log has the cause.", { status: 500 });
    }
  };
}
