import { z } from "zod";
import { type Address, TENANT } from "../../actor/address.ts";
import { watcherQuery } from "../../actor/watcher.ts";
import { pageOf } from "../../api/pages.ts";
import { sessionRecordSchema } from "../../api/records.ts";
import {
  acceptedSchema,
  commandReplySchema,
  eventsQuery,
  messagesQuery,
  newMessageSchema,
  seqSchema,
  sessionDetailSchema,
  sessionsQuery,
  spokenMessageSchema,
} from "../../api/sessions.ts";
import { describeSession, readConversation, readRange } from "../../objects/session/reads.ts";
import { say } from "../../objects/session/requests/say.ts";
import { eventsEndpoint } from "../../objects/session/watch.ts";
import { listSessions } from "../../objects/tenant/protocol.ts";
import { admitText } from "../admit-text.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  eventsResponse,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  rawResponse,
  route,
  schemaNamed,
  scoped,
  targetOf,
} from "../kit.ts";
import { warnIfKeyReused } from "../repeats.ts";
import { addressOf, sessionParams as params } from "../session-key.ts";
import { streamText } from "../stream-text.ts";
import { assertTokenFields } from "../users.ts";

export const sessionsRoutes = createRouter();

sessionsRoutes.openapi(
  route("GET /v1/sessions", "List sessions, the most recently updated first", {
    ...scoped("read", "token"),
    request: {
      query: sessionsQuery,
    },
    responses: { 200: jsonResponse(pageOf(sessionRecordSchema), "A page") },
  }),
  async (c) => {
    const { kind, archived, ...filter } = c.req.valid("query");
    return c.json(
      await askObject(c, TENANT, listSessions, { ...filter, kinds: kind && [kind], includeArchived: archived }),
      200,
    );
  },
);

sessionsRoutes.openapi(
  route("GET /v1/sessions/{key}", "Read a session", {
    ...scoped("read", "token"),
    request: { params },
    responses: { 200: jsonResponse(sessionDetailSchema, "The session") },
  }),
  async (c) =>
    c.json(await askObject(c, await addressOf(c, c.req.valid("param").key), describeSession, undefined), 200),
);

sessionsRoutes.openapi(
  route("POST /v1/sessions/{key}/messages", "Send a message, or a chat command", {
    ...scoped("write", "token"),
    request: {
      params,
      headers: idempotencyHeaders,
      body: jsonBody(newMessageSchema),
    },
    responses: {
      200: jsonResponse(commandReplySchema, "It was a command"),
      202: jsonResponse(acceptedSchema, "Stored"),
    },
  }),
  async (c) => {
    const { text, attachments } = c.req.valid("json");
    assertTokenFields(c, c.req.valid("json"), ["text", "attachments"]);
    const message = {
      text,
      attachments,
      scope: c.var.key.scope,
      idempotencyKey: c.req.valid("header")["idempotency-key"],
    };
    const address = await addressOf(c, c.req.valid("param").key);
    await admitText(c, text, address);
    const key = message.idempotencyKey;
    if (key)
      await warnIfKeyReused(
        c,
        address,
        [`say/${key}`, `command/${key}`],
        attachments?.length ? { text, attachments } : text,
      );
    const answer = await askObject(c, address, say, message);
    return "reply" in answer ? c.json(answer, 200) : c.json(answer, 202);
  },
);

sessionsRoutes.openapi(
  route("GET /v1/sessions/{key}/messages", "Read the conversation as a person sees it", {
    ...scoped("read", "token"),
    request: { params, query: messagesQuery },
    responses: {
      200: jsonResponse(pageOf(spokenMessageSchema), "A page"),
    },
  }),
  async (c) =>
    c.json(
      await askObject(c, await addressOf(c, c.req.valid("param").key), readConversation, c.req.valid("query")),
      200,
    ),
);

async function* jsonLines(c: AppContext, address: Address, firstSeq: number, toSeq: number): AsyncGenerator<string> {
  for (let fromSeq = firstSeq; fromSeq <= toSeq; ) {
    const page = await askObject(c, address, readRange, { fromSeq, toSeq });
    yield page.map((entry) => `${JSON.stringify(entry)}\n`).join("");
    fromSeq = (page.at(-1)?.seq ?? toSeq) + 1;
  }
}

sessionsRoutes.openapi(
  route(
    "GET /v1/sessions/{key}/transcript",
    "Download the exact transcript. The id of an earlier conversation gives that one",
    {
      ...scoped("read", "token"),
      request: { params },
      responses: {
        200: rawResponse("application/jsonl", "JSON Lines, one entry each", schemaNamed("Entry")),
      },
    },
  ),
  async (c) => {
    const { key } = c.req.valid("param");
    const address = await addressOf(c, key);
    const { firstSeq, lastSeq, transcriptName } = await askObject(c, address, describeSession, { sessionId: key });
    const response = streamText(jsonLines(c, address, firstSeq, lastSeq), "application/jsonl");
    response.headers.set("content-disposition", `attachment; filename="${transcriptName}"`);
    return response;
  },
);

sessionsRoutes.openapi(
  route("GET /v1/sessions/{key}/events", "Follow a session, by server-sent events or a WebSocket", {
    ...scoped("read", "token"),
    request: {
      params,
      query: eventsQuery,
      headers: z.object({ "last-event-id": seqSchema.optional() }),
    },
    responses: { 200: eventsResponse("SessionEvent", "The session's events") },
  }),
  async (c) => {
    const after = c.req.valid("header")["last-event-id"] ?? c.req.valid("query").after;
    const query = watcherQuery(c.var.key.id, c.var.tenant, c.var.token?.expiresAtMs);
    if (after !== undefined) query.set("after", String(after));
    const url = `https://session${eventsEndpoint.name}?${query}`;
    const to = targetOf(c, await addressOf(c, c.req.valid("param").key));
    return c.var.network.fetch(to, new Request(url, c.req.raw));
  },
);
