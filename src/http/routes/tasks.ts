import { z } from "zod";
import { sessionAddress, TENANT } from "../../actor/address.ts";
import type { Call } from "../../actor/handlers.ts";
import { pageOf } from "../../api/pages.ts";
import { taskSchema } from "../../api/records.ts";
import type { NewTask, StartedTask } from "../../api/tasks.ts";
import {
  laneLoadSchema,
  newTaskSchema,
  startedTaskSchema,
  type TaskDetail,
  taskAccountSchema,
  taskDetailSchema,
  tasksQuery,
} from "../../api/tasks.ts";
import { defaultAgentId } from "../../config/agents.ts";
import { readLane, SUBAGENT_LANE } from "../../objects/lane/protocol.ts";
import { assertAgent } from "../../objects/session/keys.ts";
import {
  cancelTask,
  createTask,
  type NewDetachedTask,
  readTask,
  redeliverTask,
  unknownTask,
} from "../../objects/session/subagents/parent/tasks.ts";
import { withoutBlanks } from "../../objects/session/tools/toolbox.ts";
import { findTask, listTasks } from "../../objects/tenant/protocol.ts";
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
} from "../kit.ts";
import { digestOf, warnIfKeyReused } from "../repeats.ts";
import { addressFor } from "../users.ts";
import { whyOf } from "../why.ts";

const params = z.object({ runId: z.string().max(128) });
const taskResponse = { 200: jsonResponse(taskDetailSchema, "The task") };

/** Makes a call on the session that holds the task's record. */
async function askRequester(
  c: AppContext,
  call: Call<{ runId: string }, TaskDetail>,
  runId: string,
): Promise<TaskDetail> {
  const task = await askObject(c, TENANT, findTask, { runId });
  if (!task) throw unknownTask(runId);
  return askObject(c, await addressFor(c, task.user, sessionAddress(task.requesterSessionKey)), call, { runId });
}

/** Each such task has a requester of its own, so that `maxChildrenPerAgent` does not bound how many there are. */
export async function startTask(
  c: AppContext,
  { callbackUrl, metadata, ...args }: NewTask,
  idempotencyKey?: string,
  standIn?: NewDetachedTask["standIn"],
): Promise<StartedTask> {
  const { config } = c.var.tenant;
  const agentId = (args.runtime === "acp" ? undefined : args.agentId) ?? defaultAgentId(config);
  assertAgent(config, agentId);
  const name = idempotencyKey ? digestOf(idempotencyKey) : crypto.randomUUID();
  const request = { args, extras: { callbackUrl }, metadata, standIn, isKeyed: idempotencyKey !== undefined };
  const requester = sessionAddress(`agent:${agentId}:task:${name}`);
  if (idempotencyKey) await warnIfKeyReused(c, requester, ["task"], request);
  return askObject(c, requester, createTask, request);
}

export const tasksRoutes = createRouter();

tasksRoutes.openapi(
  route("GET /v1/tasks", "List tasks, the newest first", {
    ...scoped("read", "token"),
    request: {
      query: tasksQuery,
    },
    responses: { 200: jsonResponse(pageOf(taskSchema), "A page") },
  }),
  async (c) => c.json(await askObject(c, TENANT, listTasks, c.req.valid("query")), 200),
);

tasksRoutes.openapi(
  route("POST /v1/tasks", "Start a task, with no parent model", {
    "x-guards": ["budget", "tools", "sandbox"],
    ...startsWork("write", "header"),
    request: {
      headers: idempotencyHeaders,
      body: jsonBody(z.preprocess((body) => withoutBlanks(body, ["outputSchema"]), newTaskSchema)),
    },
    responses: { 202: jsonResponse(startedTaskSchema, "Stored") },
  }),
  async (c) => c.json(await startTask(c, c.req.valid("json"), c.req.valid("header")["idempotency-key"]), 202),
);

tasksRoutes.openapi(
  route("GET /v1/tasks/{runId}", "Read a task", {
    ...scoped("read", "token"),
    request: { params },
    responses: taskResponse,
  }),
  async (c) => c.json(await askRequester(c, readTask, c.req.valid("param").runId), 200),
);

tasksRoutes.openapi(
  route("GET /v1/tasks/{runId}/why", "Say what a task is waiting for", {
    ...scoped("read", "token"),
    request: { params },
    responses: {
      200: jsonResponse(taskAccountSchema, "The task, and an account of it"),
    },
  }),
  async (c) => {
    const task = await askRequester(c, readTask, c.req.valid("param").runId);
    return c.json(
      { task, why: whyOf(task, await askObject(c, SUBAGENT_LANE, readLane, undefined), c.var.network.now()) },
      200,
    );
  },
);

tasksRoutes.openapi(
  route("POST /v1/tasks/{runId}/cancel", "Stop a task, and all below it", {
    ...scoped("write", "token"),
    request: { params },
    responses: taskResponse,
  }),
  async (c) => c.json(await askRequester(c, cancelTask, c.req.valid("param").runId), 200),
);

tasksRoutes.openapi(
  route("POST /v1/tasks/{runId}/redeliver", "Send an undelivered result again", {
    ...startsWork("write", "header"),
    request: { params },
    responses: taskResponse,
  }),
  async (c) => c.json(await askRequester(c, redeliverTask, c.req.valid("param").runId), 200),
);

tasksRoutes.openapi(
  route("GET /v1/lane", "Read the load of the sub-agent lane", {
    ...scoped("read"),
    responses: {
      200: jsonResponse(laneLoadSchema, "Slots and queue"),
    },
  }),
  async (c) => c.json(await askObject(c, SUBAGENT_LANE, readLane, undefined), 200),
);
