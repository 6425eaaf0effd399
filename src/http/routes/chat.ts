import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { agentModelSchema, chatRequestSchema } from "../../api/completions.ts";
import { textOf } from "../../api/entries.ts";
import { defaultAgentId } from "../../config/agents.ts";
import { resolveModel } from "../../models/catalog.ts";
import { parseCommand } from "../../objects/session/commands/parse.ts";
import { agentIdIn, assertAgent, resolveKey } from "../../objects/session/keys.ts";
import { findRunning, numberRequest } from "../../objects/session/requests/completion.ts";
import { Refusal } from "../../refusal.ts";
import { admitText } from "../admit-text.ts";
import { callerOf } from "../context.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  route,
  schemaNamed,
  scoped,
} from "../kit.ts";
import { follow } from "../openai/follow.ts";
import { agentNamedBy, readMessages } from "../openai/request.ts";
import { streamedAnswer, wholeAnswer } from "../openai/response.ts";
import { readSettings } from "../openai/settings.ts";
import { assertTokenMayAsk } from "../openai/token.ts";
import { digestOf, warnIfKeyReused } from "../repeats.ts";
import { assertTokenAgent } from "../users.ts";
import { warn } from "../warnings.ts";

const headers = idempotencyHeaders.extend({
  "x-openclaw-session-key": z.string().optional().describe("The session to write to"),
  "x-openclaw-agent-id": z.string().optional().describe("The agent, if `model` names none"),
  "x-openclaw-model": z.string().optional().describe("The model behind the agent, for this request"),
});

/**
 * A request that names no session gets a new one. Only a retry of a request that is still running shares that one's
 * session, and its key.
 */
async function ownSession(
  c: AppContext,
  agentId: string,
  digest: string,
  isRetry: boolean,
): Promise<{ name: string; key?: string }> {
  const nameOf = (number: number): string => (number > 1 ? `openai:${digest}-${number}` : `openai:${digest}`);
  const addressOf = (number: number) => sessionAddress(resolveKey(c.var.tenant.config, nameOf(number), agentId));
  if (isRetry) {
    const latest = await askObject(c, addressOf(1), numberRequest, { isRetry });
    const key = await askObject(c, addressOf(latest), findRunning, { digest });
    if (key) return { name: nameOf(latest), key };
  }
  return { name: nameOf(await askObject(c, addressOf(1), numberRequest, { isRetry: false })) };
}

export const chatRoutes = createRouter();

chatRoutes.openapi(
  route("POST /v1/chat/completions", "Ask an agent, in OpenAI's protocol. The answer includes what it delegated", {
    ...scoped("write", "token"),
    request: { headers, body: jsonBody(chatRequestSchema) },
    responses: {
      200: {
        description: "A chat completion, or with `stream` its chunks as server-sent events",
        content: {
          "application/json": { schema: z.looseObject({}) },
          "text/event-stream": schemaNamed("ChatCompletionChunk"),
        },
      },
    },
  }),
  async (c) => {
    const { tenant, network, key: credential } = c.var;
    const { config } = tenant;
    const [body, given] = [c.req.valid("json"), c.req.valid("header")];
    assertTokenMayAsk(c, body);
    const inHeader = given["x-openclaw-agent-id"]?.toLowerCase();
    const named = agentNamedBy(config, body.model) ?? inHeader;
    if (inHeader && inHeader !== named) warn(c, "x-openclaw-agent-id", "`model` named the agent in its place.");
    const agentId = named ?? c.var.token?.agentId ?? defaultAgentId(config);
    assertTokenAgent(c, agentId);
    assertAgent(config, agentId);
    const { history, item } = readMessages(body);
    const extras = readSettings(c, body);
    if (body.user && given["x-openclaw-session-key"])
      warn(c, "user", "The header x-openclaw-session-key named the session in its place.");
    const asked = given["x-openclaw-model"];
    const model = asked ? resolveModel(tenant, asked)?.ref : undefined;
    if (asked && !model) throw new Refusal(400, "unknown_model", `x-openclaw-model: there is no model "${asked}".`);
    admitText(c, textOf(item.message));

    const digest = digestOf(JSON.stringify(body));
    let key = given["idempotency-key"] ?? crypto.randomUUID();
    const isRetry = Number(c.req.header("x-stainless-retry-count") ?? 0) > 0;
    let name = given["x-openclaw-session-key"] || (body.user ? `openai-user:${body.user}` : undefined);
    if (!name && given["idempotency-key"]) name = `openai:${digestOf(key)}`;
    if (!name) ({ name, key = key } = await ownSession(c, agentId, digest, isRetry));
    const sessionKey = resolveKey(config, name, agentId);
    assertTokenAgent(c, agentIdIn(sessionKey));
    if (named && (agentIdIn(sessionKey) ?? named) !== named) {
      throw new Refusal(400, "invalid_request", `The session ${sessionKey} is not one of the agent "${named}".`);
    }

    if (given["idempotency-key"] && parseCommand(textOf(item.message)))
      await warnIfKeyReused(c, sessionAddress(sessionKey), [`command/${key}`], body);

    // Text that may yet be sent back for repair cannot be shown.
    const wantsDeltas = body.stream === true && !extras.outputSchema;
    const request = { key, digest, isRetry, history, item: { ...item, model, extras }, wantsDeltas };
    const events = follow(c, sessionKey, {
      ...request,
      scope: credential.scope,
      by: callerOf(c),
      revision: tenant.revision,
    });
    const head = {
      id: `chatcmpl-${crypto.randomUUID()}`,
      created: Math.floor(network.now() / 1000),
      model: body.model,
    };
    const response = await (body.stream
      ? streamedAnswer(c, head, events, !!body.stream_options?.include_usage)
      : wholeAnswer(c, head, events));
    response.headers.set("x-openclaw-session-key", encodeURI(sessionKey));
    return response as never;
  },
);

function agentsAsModels(agentIds: string[]): z.infer<typeof agentModelSchema>[] {
  return ["covey", "openclaw"]
    .flatMap((prefix) => [prefix, ...["default", ...agentIds].map((id) => `${prefix}/${id}`)])
    .map((id) => ({ id, object: "model", created: 0, owned_by: "covey" }));
}

chatRoutes.openapi(
  route("GET /v1/models", "List the agents, as OpenAI's clients list models", {
    ...scoped("read", "header"),
    responses: {
      200: jsonResponse(z.object({ object: z.literal("list"), data: z.array(agentModelSchema) }), "The agents"),
    },
  }),
  (c) =>
    c.json({ object: "list" as const, data: agentsAsModels(c.var.tenant.config.agents.list.map(({ id }) => id)) }, 200),
);

chatRoutes.openapi(
  route("GET /v1/models/{model}", "Read one of them", {
    ...scoped("read", "header"),
    request: { params: z.object({ model: z.string() }) },
    responses: { 200: jsonResponse(agentModelSchema, "The agent") },
  }),
  (c) => {
    const { model } = c.req.valid("param");
    agentNamedBy(c.var.tenant.config, model);
    return c.json({ id: model, object: "model" as const, created: 0, owned_by: "covey" }, 200);
  },
);
