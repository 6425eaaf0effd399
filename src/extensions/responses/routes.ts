import { z } from "zod";
import { type Address, keyOf, sessionAddress } from "../../actor/address.ts";
import { type AppContext, askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../../http/kit.ts";
import { failedAnswer, warnOfAnswer } from "../../http/openai/outcome.ts";
import { openAiHeaders, readRecipient, toCompletionRequest } from "../../http/openai/session.ts";
import { assertTokenMayAsk } from "../../http/openai/token.ts";
import { findSession } from "../../http/session-key.ts";
import { addressFor, assertTokenAgent } from "../../http/users.ts";
import { warn } from "../../http/warnings.ts";
import { agentIdIn } from "../../objects/session/keys.ts";
import { placeOf, type ResponsePlace } from "./ids.ts";
import { readInput } from "./input.ts";
import { toResponse } from "./output.ts";
import { cancelResponse, deleteResponse, followEndpoint, readResponse, unknownResponse } from "./protocol.ts";
import { runSettingsOf, settingsOf } from "./settings.ts";
import { type Connection, connect, startResponse } from "./start.ts";
import { streamedResponse } from "./stream.ts";
import { type ResponseRequest, responseEventSchema, responseRequestSchema, responseSchema } from "./wire.ts";

const TOKEN_FIELDS = ["input", "previous_response_id", "background", "store"];
const params = z.object({ id: z.string().max(200) });
const readQuery = z.object({
  stream: z.enum(["true", "false"]).optional(),
  starting_after: z.coerce
    .number()
    .int()
    .min(0)
    .optional()
    .describe(
      "The `sequence_number` of the last event received. Deltas are not stored, so a stream that resumes in the output has only the last event, which holds the whole answer",
    ),
});
const deletedSchema = z.object({ id: z.string(), object: z.literal("response"), deleted: z.literal(true) });
const responseOrEvents = {
  description: "A response, or with `stream` its events",
  content: { "application/json": { schema: responseSchema }, "text/event-stream": { schema: responseEventSchema } },
};

async function answer(c: AppContext, body: ResponseRequest, { accepted, events }: Connection): Promise<Response> {
  if (body.stream) return streamedResponse(c, accepted, events);
  if (body.background) {
    await events.return(undefined);
    return Response.json(toResponse(c, accepted));
  }
  for await (const event of events) {
    if (event?.type !== "done") continue;
    warnOfAnswer(c, event);
    return event.error ? failedAnswer(c, event.error) : Response.json(toResponse(c, { ...accepted, progress: event }));
  }
  throw new Error("The session gave no answer");
}

async function locate(c: AppContext, id: string): Promise<{ address: Address; place: ResponsePlace }> {
  const place = placeOf("resp", id);
  const found = place && (await findSession(c, place.sessionId));
  if (!place || !found) throw unknownResponse(id);
  assertTokenAgent(c, agentIdIn(found.key));
  return { address: await addressFor(c, found.user, sessionAddress(found.key)), place };
}

export const responsesRoutes = createRouter();

responsesRoutes.openapi(
  route("POST /v1/responses", "Ask an agent, in OpenAI's Responses protocol", {
    ...scoped("write", "token"),
    request: { headers: openAiHeaders, body: jsonBody(responseRequestSchema) },
    responses: { 200: responseOrEvents },
  }),
  async (c) => {
    const body = c.req.valid("json");
    const recipient = readRecipient(c, body);
    const settings = settingsOf(c, body);
    const conversation = await readInput(c, body);
    assertTokenMayAsk(c, body, TOKEN_FIELDS, conversation);
    const input = conversation.split(settings.reasoning.effort);
    const request = toCompletionRequest(c, body, input, runSettingsOf(c, settings));
    const started = await startResponse(c, recipient, request, settings);
    const response = await answer(c, body, started);
    response.headers.set("x-openclaw-session-key", encodeURI(started.sessionKey));
    return response as never;
  },
);

responsesRoutes.openapi(
  route("GET /v1/responses/{id}", "Read a response, or follow it to its end", {
    ...scoped("read", "token"),
    request: { params, query: readQuery },
    responses: { 200: responseOrEvents },
  }),
  async (c) => {
    const { address, place } = await locate(c, c.req.valid("param").id);
    const { stream, starting_after: after } = c.req.valid("query");
    if (stream !== "true") {
      if (after !== undefined) warn(c, "starting_after", "It has an effect only with stream=true.");
      return c.json(toResponse(c, await askObject(c, address, readResponse, place)), 200) as never;
    }
    const { accepted, events } = await connect(c, address, followEndpoint, place);
    return streamedResponse(c, accepted, events, after) as never;
  },
);

responsesRoutes.openapi(
  route("POST /v1/responses/{id}/cancel", "Stop a response that has not ended", {
    ...scoped("write", "token"),
    request: { params },
    responses: { 200: jsonResponse(responseSchema, "The response") },
  }),
  async (c) => {
    const { address, place } = await locate(c, c.req.valid("param").id);
    return c.json(toResponse(c, await askObject(c, address, cancelResponse, place)), 200);
  },
);

responsesRoutes.openapi(
  route("DELETE /v1/responses/{id}", "Delete a response. Its session keeps the conversation", {
    ...scoped("write", "header"),
    request: { params },
    responses: { 200: jsonResponse(deletedSchema, "Deleted") },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    const { address, place } = await locate(c, id);
    await askObject(c, address, deleteResponse, place);
    warn(c, "id", `The conversation is still in the session ${keyOf(address)}. Delete that session to erase it.`);
    return c.json({ id, object: "response" as const, deleted: true as const }, 200);
  },
);
