import { invocationSchema, invokedSchema, notInvokedSchema } from "../../api/invoke.ts";
import { invokeTool } from "../../objects/session/requests/invoke.ts";
import { httpDenied } from "../../policy/decide.ts";
import { Refusal } from "../../refusal.ts";
import {
  admitWork,
  askObject,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  route,
  scoped,
} from "../kit.ts";
import { warnIfKeyReused } from "../repeats.ts";
import { addressOf } from "../session-key.ts";
import { warn } from "../warnings.ts";

export const toolsRoutes = createRouter();

toolsRoutes.openapi(
  route("POST /tools/invoke", "Run one tool as a session, under its policy", {
    ...scoped("write", "header"),
    request: { headers: idempotencyHeaders, body: jsonBody(invocationSchema) },
    responses: {
      200: jsonResponse(invokedSchema, "The tool's result, which may be its refusal"),
      404: jsonResponse(notInvokedSchema, "The session lacks the tool"),
    },
  }),
  async (c) => {
    const { tool, args, action, sessionKey, idempotencyKey } = c.req.valid("json");
    const isStop = tool === "subagents" && ["kill", "cancel"].includes(String(args?.action ?? action));
    if (!isStop) admitWork(c);
    try {
      if (httpDenied(c.var.tenant.config, tool)) {
        throw new Refusal(404, "not_found", `Tool not available: ${tool} (gateway.tools denies it on this route)`);
      }
      const address = await addressOf(c, sessionKey || "main");
      const call = { tool, args: args ?? {}, action: action ?? undefined };
      const inHeader = c.req.valid("header")["idempotency-key"];
      const key = idempotencyKey || inHeader;
      if (inHeader && inHeader !== key) warn(c, "Idempotency-Key", "`idempotencyKey` was used in its place.");
      if (key) await warnIfKeyReused(c, address, [`invoke/${tool}/${key}`], call);
      const { parts, details, isError } = await askObject(c, address, invokeTool, { ...call, idempotencyKey: key });
      const shown = parts.map((part) =>
        part.type === "text"
          ? { type: part.type, text: part.text }
          : { type: part.type, mimeType: part.mediaType, data: part.base64 },
      );
      return c.json({ ok: true as const, result: { content: shown, details, ...(isError && { isError }) } }, 200);
    } catch (error) {
      if (!(error instanceof Refusal) || error.retryAfterSeconds) throw error;
      return c.json({ ok: false as const, error: { type: error.type, message: error.message } }, error.status as 404);
    }
  },
);
