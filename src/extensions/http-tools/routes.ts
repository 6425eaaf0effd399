import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../../http/kit.ts";
import { findSession } from "../../http/session-key.ts";
import { addressFor } from "../../http/users.ts";
import { sessionIdIn } from "../../objects/session/tools/identity.ts";
import { Refusal } from "../../refusal.ts";
import { postResult } from "./late-results.ts";
import { httpToolLimits } from "./limits.ts";
import { toolCallReceiptSchema, toolCallResultSchema } from "./wire.ts";

/** The JSON of the body's `result`, with each number as the app wrote it. Parsing rounds an id of 19 digits. */
function exactResult(body: string): string {
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): object };
  const keepDigits = (_name: string, value: unknown, { source = "" } = {}): unknown =>
    typeof value === "number" ? rawJSON(source) : value;
  return JSON.stringify(JSON.parse(body, keepDigits).result ?? null);
}

export const toolCallRoutes = createRouter();

toolCallRoutes.openapi(
  route("POST /v1/tool-calls/{callId}", "Give the result of an HTTP tool's call that was answered with 202", {
    ...scoped("write", "header"),
    request: { params: z.object({ callId: z.string().max(200) }), body: jsonBody(toolCallResultSchema) },
    responses: { 200: jsonResponse(toolCallReceiptSchema, "The call has its result") },
  }),
  async (c) => {
    const { callId } = c.req.valid("param");
    const { result, error } = c.req.valid("json");
    const most = httpToolLimits.httpToolResultBytes;
    const json = error ? JSON.stringify(error) : exactResult(await c.req.text());
    if (Buffer.byteLength(json) > most)
      throw new Refusal(413, "too_large", `A tool's result has at most ${most} bytes.`);
    const sessionId = sessionIdIn(callId);
    const found = sessionId && (await findSession(c, sessionId));
    if (!found) throw new Refusal(404, "not_found", `There is no tool call ${callId}.`);
    const address = await addressFor(c, found.user, sessionAddress(found.key));
    return c.json(await askObject(c, address, postResult, { callId, result, error, json }), 200);
  },
);
