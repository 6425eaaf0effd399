import { z } from "zod";
import { type Address, TENANT } from "../../actor/address.ts";
import { sessionKindSchema, sessionRecordSchema } from "../../api/records.ts";
import { describeSession, readConversation, readRange } from "../../objects/session/reads.ts";
import { say } from "../../objects/session/requests/say.ts";
import { eventsEndpoint } from "../../objects/session/watch.ts";
import { listSessions } from "../../objects/tenant/protocol.ts";
import { admitText } from "../admit-text.ts";
import {
  type AppContext,
  askObject,
  createRoute,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  pageOf,
  pagingQuery,
  scoped,
} from "../kit.ts";
import { warnIfKeyReused } from "../repeats.ts";
import { addressOf, sessionParams as params } from "../session-key.ts";
import { streamText } from "../stream-text.ts";

const seq = z.coerce.number().int().min(0);
const detailSchema = sessionRecordSchema.extend({
  role: z.enum(["main", "orchestrator", "leaf"]),
  sandboxed: z.boolean(),
  runId: z.string().optional(),
  busy: z.boolean().describe("Whether any work is under way, its children's included"),
  firstSeq: z.number(),
  lastSeq: z.number(),
  transcriptName: z.string(),
});

export const sessionsRoutes = createRouter();

sessionsRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/sessions",
    summary: "List sessions, the most recently updated first",
    ...scoped("read"),
    request: {
      query: pagingQuery.extend({
        kind: sessionKindSchema.optional(),
        agentId: z.string().max(64).optional(),
        label: z.string().max(200).optional(),
        search: z.string().max(200).optional(),
        archived: z.stringbool().optional().describe("Include archived sessions"),
        top: z.stringbool().optional().describe("Only conversations, and the sessions of tasks that have none"),
      }),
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
  createRoute({
    method: "get",
    path: "/v1/sessions/{key}",
    summary: "Read a session",
    ...scoped("read"),
    request: { params },
    responses: { 200: jsonResponse(detailSchema, "The session") },
  }),
  async (c) =>
    c.json(await askObject(c, await addressOf(c, c.req.valid("param").key), describeSession, undefined), 200),
);

sessionsRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/sessions/{key}/messages",
    summary: "Send a message, or a chat command",
    ...scoped("write"),
    request: {
      params,
      headers: idempotencyHeaders,
      body: jsonBody(z.object({ text: z.string().regex(/\S/, "it is empty") })),
    },
    responses: {
      200: jsonResponse(z.object({ reply: z.string() }), "It was a command"),
      202: jsonResponse(z.object({ runId: z.string() }), "Stored"),
    },
  }),
  async (c) => {
    const { text } = c.req.valid("json");
    admitText(c, text);
    const message = { text, scope: c.var.key.scope, idempotencyKey: c.req.valid("header")["idempotency-key"] };
    const address = await addressOf(c, c.req.valid("param").key);
    const key = message.idempotencyKey;
    if (key) await warnIfKeyReused(c, address, [`say/${key}`, `command/${key}`], text);
    const answer = await askObject(c, address, say, message);
    return "reply" in answer ? c.json(answer, 200) : c.json(answer, 202);
  },
);

sessionsRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/sessions/{key}/messages",
    summary: "Read the conversation as a person sees it",
    ...scoped("read"),
    request: { params, query: pagingQuery.extend({ after: seq.default(0) }) },
    responses: {
      200: jsonResponse(
        pageOf(z.object({ seq: z.number(), role: z.enum(["user", "assistant"]), text: z.string() })),
        "A page",
      ),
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
  createRoute({
    method: "get",
    path: "/v1/sessions/{key}/transcript",
    summary: "Download the exact transcript. The id of an earlier conversation gives that one",
    ...scoped("read"),
    request: { params },
    responses: { 200: { description: "JSON Lines, one entry each" } },
  }),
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
  createRoute({
    method: "get",
    path: "/v1/sessions/{key}/events",
    summary: "Follow a session, by server-sent events or a WebSocket",
    ...scoped("read"),
    request: {
      params,
      query: z.object({ after: seq.optional().describe("Replay the messages after this `seq` first") }),
      headers: z.object({ "last-event-id": seq.optional() }),
    },
    responses: { 200: { description: "Events: message, step, delta, run, notice and idle" } },
  }),
  async (c) => {
    const after = c.req.valid("header")["last-event-id"] ?? c.req.valid("query").after;
    const url = `https://session${eventsEndpoint.name}${after === undefined ? "" : `?after=${after}`}`;
    const to = { tenant: c.var.tenant.uid, address: await addressOf(c, c.req.valid("param").key) };
    return c.var.network.fetch(to, new Request(url, c.req.raw));
  },
);
