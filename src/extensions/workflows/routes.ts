import { z } from "zod";
import { type Address, sessionAddress, TENANT } from "../../actor/address.ts";
import type { Task } from "../../api/records.ts";
import { type StartedTask, startedTaskSchema } from "../../api/tasks.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  route,
  scoped,
  startsWork,
} from "../../http/kit.ts";
import { startTask } from "../../http/routes/tasks.ts";
import { streamText } from "../../http/stream-text.ts";
import { addressFor, findUser } from "../../http/users.ts";
import { unknownTask } from "../../objects/session/subagents/parent/tasks.ts";
import { withoutBlanks } from "../../objects/session/tools/toolbox.ts";
import { findTask } from "../../objects/tenant/protocol.ts";
import { httpDenied } from "../../policy/decide.ts";
import { Refusal } from "../../refusal.ts";
import { BYTE_ORDER_MARK, csvLine } from "../../text/csv.ts";
import { assertUsable } from "../../text/output-schema.ts";
import { workflowLimits } from "./limits.ts";
import {
  type ItemResult,
  itemResultSchema,
  nameSchema,
  newBatchSchema,
  newWorkflowSchema,
  type Order,
  type Program,
  postEvent,
  readOrder,
  readResults,
  rerunSchema,
} from "./protocol.ts";
import { newInterpreter } from "./script/load.ts";
import { ScriptError } from "./script/protocol.ts";

const params = z.object({ runId: z.string().max(128) });
const started = { 202: jsonResponse(startedTaskSchema, "Stored") };
const GUARDS = ["budget", "concurrency", "timeoutSeconds"];
const CSV_HEAD = ["id", "outcome", "result", "error", "inputTokens", "outputTokens", "usd"];

const bodyOf = <Schema extends z.ZodType>(schema: Schema) =>
  jsonBody(z.preprocess((body) => withoutBlanks(body, ["args", "metadata", "defaults"]), schema));

async function assertRunnable(c: AppContext, program: Program): Promise<void> {
  const { tenant, network } = c.var;
  if ("items" in program) {
    const most = tenant.quotas.workflowAgents;
    if (program.items.length <= most) return;
    throw new Refusal(
      400,
      "invalid_request",
      `A batch has at most ${most} items (the operator's quota workflowAgents).`,
    );
  }
  if (httpDenied(tenant.config, "workflow")) throw new Refusal(403, "forbidden", "gateway.tools denies workflow.");
  const interpreter = await newInterpreter(() => network.now());
  try {
    interpreter.check(program.script);
  } catch (error) {
    throw error instanceof ScriptError ? new Refusal(400, "invalid_script", error.message) : error;
  } finally {
    interpreter.dispose();
  }
}

async function start(c: AppContext, asked: Omit<Order, "byKey" | "overHttp">, program: Program): Promise<StartedTask> {
  await assertRunnable(c, program);
  const order = { ...asked, byKey: true, overHttp: true };
  const { concurrency: _, timeoutSeconds = 0, ...shared } = order.terms;
  const task = "items" in program ? `A batch of ${program.items.length} items` : program.script;
  const standIn = { runtime: "workflow", extras: { workflow: { order, program } } } as const;
  return startTask(c, { ...shared, task, runTimeoutSeconds: timeoutSeconds }, c.req.header("idempotency-key"), standIn);
}

async function findWorkflow(c: AppContext, runId: string): Promise<Task & { address: Address }> {
  const task = await askObject(c, TENANT, findTask, { runId });
  if (!task) throw unknownTask(runId);
  if (task.runtime !== "workflow") throw new Refusal(404, "unknown_task", `The task ${runId} is no workflow or batch.`);
  return { ...task, address: await addressFor(c, task.user, sessionAddress(task.sessionKey)) };
}

export const workflowRoutes = createRouter();

workflowRoutes.openapi(
  route("POST /v1/workflows", "Start a workflow from a script", {
    "x-guards": GUARDS,
    ...startsWork("write", "header"),
    request: { headers: idempotencyHeaders, body: bodyOf(newWorkflowSchema) },
    responses: started,
  }),
  async (c) => {
    const { script, args, ...terms } = c.req.valid("json");
    return c.json(await start(c, { terms }, { script, args }), 202);
  },
);

workflowRoutes.openapi(
  route("POST /v1/workflows/{runId}/rerun", "Run a workflow or a batch again, reusing the results of unchanged calls", {
    "x-guards": GUARDS,
    ...startsWork("write", "header"),
    request: { params, headers: idempotencyHeaders, body: { ...bodyOf(rerunSchema), required: false } },
    responses: started,
  }),
  async (c) => {
    const { script, args, retries, ...changed } = c.req.valid("json") ?? {};
    const { address, sessionKey, agentId, user } = await findWorkflow(c, c.req.valid("param").runId);
    // A rerun holds the same data, so it belongs to the same user, with or without the header.
    if (user !== undefined) c.set("user", await findUser(c, user));
    const { order, program } = await askObject(c, address, readOrder, undefined);
    if ("items" in program && (script ?? args) !== undefined)
      throw new Refusal(
        400,
        "invalid_request",
        "A batch has no script or args. Its rerun tries the failed items again.",
      );
    const edited = "items" in program ? program : { script: script ?? program.script, args: args ?? program.args };
    const terms = { ...order.terms, ...changed, agentId };
    const defaults = retries === undefined ? order.defaults : { ...order.defaults, retries };
    return c.json(await start(c, { terms, defaults, rerunOf: sessionKey }, edited), 202);
  },
);

workflowRoutes.openapi(
  route("POST /v1/workflows/{runId}/events/{name}", "Give a script's waitFor its value", {
    ...startsWork("write", "header"),
    request: {
      params: params.extend({ name: nameSchema }),
      headers: idempotencyHeaders,
      body: { ...jsonBody(z.any()), required: false },
    },
    responses: { 202: jsonResponse(z.object({ status: z.literal("accepted") }), "Stored") },
  }),
  async (c) => {
    const { runId, name } = c.req.valid("param");
    const text = (await c.req.text()).trim();
    if (text.length > workflowLimits.eventChars)
      throw new Refusal(413, "too_large", `An event has at most ${workflowLimits.eventChars} characters (eventChars).`);
    if (text && !c.req.header("content-type"))
      throw new Refusal(415, "unsupported_media_type", "Send the body with Content-Type: application/json.");
    const event = { name, body: text ? c.req.valid("json") : null, key: c.req.valid("header")["idempotency-key"] };
    await askObject(c, (await findWorkflow(c, runId)).address, postEvent, event);
    return c.json({ status: "accepted" as const }, 202);
  },
);

workflowRoutes.openapi(
  route("POST /v1/batches", "Start an agent for each of many items", {
    "x-guards": [...GUARDS, "defaults"],
    ...startsWork("write", "header"),
    request: { headers: idempotencyHeaders, body: bodyOf(newBatchSchema) },
    responses: started,
  }),
  async (c) => {
    const { items, defaults, retries, ...terms } = c.req.valid("json");
    for (const name of ["outputSchema", "schema"] as const)
      if (defaults?.[name]) assertUsable(defaults[name], `defaults.${name}`);
    return c.json(await start(c, { terms, defaults: { retries, ...defaults } }, { items }), 202);
  },
);

function csvRow({ id, outcome, result, error, usage }: ItemResult): string {
  return csvLine([id, outcome, result, error, usage.input, usage.output, usage.usd]);
}

workflowRoutes.openapi(
  route("GET /v1/batches/{runId}/results", "Read the results of a batch's ended items, in the items' order", {
    ...scoped("read", "token"),
    request: { params, query: z.object({ format: z.enum(["jsonl", "csv"]).default("jsonl") }) },
    responses: {
      200: {
        description: "One line for each item",
        content: { "application/x-ndjson": { schema: itemResultSchema }, "text/csv": { schema: z.string() } },
      },
    },
  }),
  async (c) => {
    const { address } = await findWorkflow(c, c.req.valid("param").runId);
    const isCsv = c.req.valid("query").format === "csv";
    // The first page is read now, so that a refusal is the answer's status.
    let page = await askObject(c, address, readResults, { from: 1 });
    async function* lines(): AsyncGenerator<string> {
      if (isCsv) yield BYTE_ORDER_MARK + csvLine(CSV_HEAD);
      for (;;) {
        yield page.results.map(isCsv ? csvRow : (result) => `${JSON.stringify(result)}\n`).join("");
        if (page.next === undefined) return;
        page = await askObject(c, address, readResults, { from: page.next });
      }
    }
    return streamText(lines(), isCsv ? "text/csv; charset=utf-8" : "application/x-ndjson") as never;
  },
);
