import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import type { JobSummary } from "../../api/jobs.ts";
import { type Page, pageOf, pagingQuery } from "../../api/pages.ts";
import {
  admitWork,
  askObject,
  createRouter,
  idempotencyHeaders,
  jsonBody,
  jsonResponse,
  route,
  scoped,
  startsWork,
} from "../../http/kit.ts";
import { warnIfKeyReused } from "../../http/repeats.ts";
import { unusedFields } from "../../http/unused.ts";
import { warnOfUnused } from "../../http/warnings.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { definitionSchema, tidy } from "./definition.ts";
import {
  changeJob,
  jobIdSchema,
  jobRunSchema,
  jobSchema,
  listJobRuns,
  listJobs,
  readJob,
  removeJob,
  runJob,
} from "./protocol.ts";

const params = z.object({ id: jobIdSchema });
const body = jsonBody(z.preprocess((fields) => tidy(fields), definitionSchema));
const jobResponse = { 200: jsonResponse(jobSchema, "The job") };

export const cronRoutes = createRouter();

cronRoutes.openapi(
  route("GET /v1/cron", "List scheduled jobs", {
    ...scoped("read", "header"),
    request: { query: pagingQuery },
    responses: { 200: jsonResponse(pageOf(jobSchema), "A page") },
  }),
  async (c) => c.json((await askObject(c, TENANT, listJobs, c.req.valid("query"))) satisfies Page<JobSummary>, 200),
);

cronRoutes.openapi(
  route("POST /v1/cron", "Schedule a job", {
    ...startsWork("write", "header"),
    request: { headers: idempotencyHeaders, body },
    responses: { 201: jsonResponse(jobSchema, "Stored") },
  }),
  async (c) => {
    const key = c.req.valid("header")["idempotency-key"];
    const change = { action: "add", fields: c.req.valid("json"), idempotencyKey: key && `api/${key}` } as const;
    if (key) await warnIfKeyReused(c, TENANT, [listedKey(c.var.user?.id, `cron.change/api/${key}`)], change.fields);
    return c.json(await askObject(c, TENANT, changeJob, change), 201);
  },
);

cronRoutes.openapi(
  route("GET /v1/cron/{id}", "Read a job", {
    ...scoped("read", "header"),
    request: { params },
    responses: jobResponse,
  }),
  async (c) => c.json(await askObject(c, TENANT, readJob, c.req.valid("param")), 200),
);

cronRoutes.openapi(
  route("PUT /v1/cron/{id}", "Schedule a job under an id of your own, or replace it", {
    ...startsWork("write", "header"),
    request: { params, body },
    responses: jobResponse,
  }),
  async (c) => {
    const change = { action: "put", ...c.req.valid("param"), fields: c.req.valid("json") } as const;
    return c.json(await askObject(c, TENANT, changeJob, change), 200);
  },
);

cronRoutes.openapi(
  route("PATCH /v1/cron/{id}", "Change a job", {
    ...scoped("write", "header"),
    request: {
      params,
      body: jsonBody(z.record(z.string(), z.unknown()).describe("The fields that change. `null` clears one")),
    },
    responses: jobResponse,
  }),
  async (c) => {
    const fields = c.req.valid("json");
    warnOfUnused(c, unusedFields(fields, tidy(fields)));
    if (fields.enabled !== false) admitWork(c);
    return c.json(await askObject(c, TENANT, changeJob, { action: "patch", ...c.req.valid("param"), fields }), 200);
  },
);

cronRoutes.openapi(
  route("DELETE /v1/cron/{id}", "Remove a job. A run under way goes on", {
    ...scoped("write", "header"),
    request: { params },
    responses: { 204: { description: "Removed" } },
  }),
  async (c) => {
    await askObject(c, TENANT, removeJob, c.req.valid("param"));
    return c.body(null, 204);
  },
);

cronRoutes.openapi(
  route("POST /v1/cron/{id}/run", "Run a job now, beside its schedule", {
    ...startsWork("write", "header"),
    request: { params, headers: idempotencyHeaders },
    responses: { 202: jsonResponse(jobRunSchema, "Stored") },
  }),
  async (c) => {
    const key = c.req.valid("header")["idempotency-key"];
    const request = { ...c.req.valid("param"), idempotencyKey: key && `api/${key}` };
    return c.json(await askObject(c, TENANT, runJob, request), 202);
  },
);

cronRoutes.openapi(
  route("GET /v1/cron/{id}/runs", "List a job's recent runs, the newest first", {
    ...scoped("read", "header"),
    request: { params },
    responses: { 200: jsonResponse(pageOf(jobRunSchema), "All that are kept") },
  }),
  async (c) => c.json({ data: await askObject(c, TENANT, listJobRuns, c.req.valid("param")), next: null }, 200),
);
