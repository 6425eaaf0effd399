import { type Address, forUser, keyOf, sessionAddress, TENANT } from "../../actor/address.ts";
import { checkup } from "../../actor/maintenance.ts";
import type { DoctorReport, Finding } from "../../api/doctor.ts";
import { doctorReportSchema, maintenanceSchema } from "../../api/doctor.ts";
import { allOf, pagingQuery } from "../../api/pages.ts";
import type { Task } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";
import { SUBAGENT_LANE } from "../../objects/lane/protocol.ts";
import { readTask, republishTask } from "../../objects/session/subagents/parent/tasks.ts";
import { findTask, listSessions, listTasks } from "../../objects/tenant/protocol.ts";
import { type AppContext, askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../kit.ts";
import { addressFor, findUser } from "../users.ts";
import { doctorModelRoutes } from "./doctor-models.ts";

const query = pagingQuery.pick({ after: true });

/** Timers that belong to work under way. One that is left when the work is over is a leak. */
const WORK_TIMERS = ["run", "run.closing", "handover.retry", "yield.timeout", "children.liveness", "lane.review"];

async function unfinishedTasks(c: AppContext): Promise<Task[]> {
  const lists = (["pending", "stored", "consumed"] as const).map((delivery) =>
    Array.fromAsync(allOf((after) => askObject(c, TENANT, listTasks, { delivery, after, limit: limits.pageRows }))),
  );
  return (await Promise.all(lists)).flat();
}

async function addressesOf(c: AppContext, sessions: { user?: string; key: string }[]): Promise<Address[]> {
  const found = [...Map.groupBy(sessions, ({ user }) => user)].map(async ([id, own]) => {
    const user = id === undefined ? undefined : await findUser(c, id);
    return own.map(({ key }) => forUser(sessionAddress(key), user));
  });
  return [...new Set((await Promise.all(found)).flat())];
}

async function examine(c: AppContext, fix: boolean, after: string | undefined): Promise<DoctorReport> {
  const { data, next } = await askObject(c, TENANT, listSessions, {
    after,
    limit: limits.pageRows,
    includeArchived: true,
  });
  // The sessions of the newest tasks may not have reached the directory yet.
  const newest = after ? [] : (await askObject(c, TENANT, listTasks, { limit: 100 })).data;
  const tasks = after ? [] : [...newest, ...(await unfinishedTasks(c))];
  const named = tasks.flatMap(({ user, ...task }) =>
    [task.sessionKey, task.requesterSessionKey].map((key) => ({ user, key })),
  );
  const addresses = [SUBAGENT_LANE, TENANT, ...(await addressesOf(c, [...data, ...named]))];
  const checkups = await Promise.all(addresses.map((address) => askObject(c, address, checkup, { fix })));
  const pending = checkups.flatMap(({ address, busy, outbox, timers }) =>
    [
      ...busy,
      ...outbox.map((dest) => `a message waits for ${dest}`),
      ...timers.filter(({ name }) => WORK_TIMERS.includes(name)).map(({ name }) => `the timer ${name} is set`),
    ].map((what) => `${address}: ${what}`),
  );
  const findings = checkups.flatMap(({ address, findings }) =>
    findings.map((it) => ({ sessionKey: keyOf(address) || address, ...it })),
  );
  return { atRest: pending.length === 0, pending, findings, next };
}

/** The requester holds the true record, and the directory a copy. */
async function reconcile(c: AppContext, listed: Task, apply: boolean): Promise<Finding[]> {
  const { runId, sessionKey } = listed;
  const requester = await addressFor(c, listed.user, sessionAddress(listed.requesterSessionKey));
  // Reading the task also sends the directory any update that was only delayed.
  const task = await askObject(c, requester, readTask, { runId });
  const copy = (await askObject(c, TENANT, findTask, { runId })) ?? listed;
  if (task.outcome === copy.outcome && task.delivery === copy.delivery) return [];
  if (apply) await askObject(c, requester, republishTask, { runId });
  const show = (it: Task): string => `${it.outcome ?? it.state} and ${it.delivery}`;
  return [
    { sessionKey, runId, problem: `The directory has it as ${show(copy)}, but it is ${show(task)}.`, fixed: apply },
  ];
}

export const doctorRoutes = createRouter();
doctorRoutes.route("/", doctorModelRoutes);

doctorRoutes.openapi(
  route("GET /v1/doctor", "Check the tenant's objects", {
    ...scoped("read"),
    request: { query },
    responses: { 200: jsonResponse(doctorReportSchema, "What is pending, and what is wrong") },
  }),
  async (c) => c.json(await examine(c, false, c.req.valid("query").after), 200),
);

doctorRoutes.openapi(
  route("POST /v1/doctor", "Check them, and mend what can be", {
    ...scoped("write"),
    request: { query },
    responses: { 200: jsonResponse(doctorReportSchema, "What is pending, and what was wrong") },
  }),
  async (c) => c.json(await examine(c, true, c.req.valid("query").after), 200),
);

doctorRoutes.openapi(
  route(
    "POST /v1/tasks/maintenance",
    "Compare the records of unfinished tasks with their sessions, and end stale runs",
    {
      ...scoped("write"),
      request: { body: jsonBody(maintenanceSchema) },
      responses: { 200: jsonResponse(doctorReportSchema.pick({ findings: true }), "What disagreed") },
    },
  ),
  async (c) => {
    const { apply } = c.req.valid("json");
    const tasks = await unfinishedTasks(c);
    const requesters = await addressesOf(
      c,
      tasks.map(({ user, requesterSessionKey: key }) => ({ user, key })),
    );
    const stale = requesters.map(async (address) => {
      const { findings } = await askObject(c, address, checkup, { fix: apply });
      return findings.filter(({ runId }) => runId).map((finding) => ({ sessionKey: keyOf(address), ...finding }));
    });
    const findings = [
      ...(await Promise.all(stale)),
      ...(await Promise.all(tasks.map((task) => reconcile(c, task, apply)))),
    ];
    return c.json({ findings: findings.flat() }, 200);
  },
);
