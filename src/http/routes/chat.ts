import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { agentModelSchema, chatCompletionSchema, chatRequestSchema } from "../../api/completions.ts";
import { type CompletionEvent, commandTextOf, completionEndpoint } from "../../objects/session/requests/completion.ts";
import { admitText } from "../admit-text.ts";
import { createRouter, jsonBody, jsonResponse, route, schemaNamed, scoped } from "../kit.ts";
import { follow } from "../openai/follow.ts";
import { readMessages } from "../openai/request.ts";
import { streamedAnswer, wholeAnswer } from "../openai/response.ts";
import {
  agentNamedBy,
  openAiHeaders,
  placeRequest,
  readRecipient,
  toCompletionRequest,
  warnIfCommandKeyReused,
} from "../openai/session.ts";
import { readSettings } from "../openai/settings.ts";
import { assertTokenMayAsk } from "../openai/token.ts";
import { warnOfWrongSettings, withoutWrongSettings } from "../openai/wrong-settings.ts";

export const chatRoutes = createRouter();

chatRoutes.openapi(
  route("POST /v1/chat/completions", "Ask an agent, in OpenAI's protocol. The answer includes what it delegated", {
    ...scoped("write", "token"),
    request: { headers: openAiHeaders, body: jsonBody(z.preprocess(withoutWrongSettings, chatRequestSchema)) },
    responses: {
      200: {
        description: "A chat completion, or with `stream` its chunks as server-sent events",
        content: {
          "application/json": { schema: chatCompletionSchema },
          "text/event-stream": schemaNamed("ChatCompletionChunk"),
        },
      },
    },
  }),
  async (c) => {
    const body = c.req.valid("json");
    await warnOfWrongSettings(c, body);
    const conversation = readMessages(body);
    assertTokenMayAsk(c, body, ["messages", "stream_options", "n"], conversation);
    const recipient = readRecipient(c, body);
    const request = toCompletionRequest(c, body, conversation.split(body.reasoning_effort), readSettings(c, body));
    const named = recipient.sessionKey ? sessionAddress(recipient.sessionKey) : undefined;
    await admitText(c, commandTextOf(request), named);
    const placed = await placeRequest(c, recipient, request);
    await warnIfCommandKeyReused(c, placed);

    const events = follow<CompletionEvent>(c, sessionAddress(placed.sessionKey), completionEndpoint, placed.request);
    const head = {
      id: `chatcmpl-${crypto.randomUUID()}`,
      created: Math.floor(c.var.network.now() / 1000),
      model: body.model,
    };
    const response = await (body.stream
      ? streamedAnswer(c, head, events, !!body.stream_options?.include_usage)
      : wholeAnswer(c, head, events));
    response.headers.set("x-openclaw-session-key", encodeURI(placed.sessionKey));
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
