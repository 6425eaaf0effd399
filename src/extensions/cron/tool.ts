import { z } from "zod";
import { TENANT } from "../../actor/address.ts";
import { backoffMs, sleep } from "../../actor/time.ts";
import { allOf } from "../../api/pages.ts";
import { limits } from "../../limits/index.ts";
import { isObject } from "../../objects/session/tools/json-schema.ts";
import { defineTool, jsonResult, type Tool, type ToolCall } from "../../objects/session/tools/tool.ts";
import { jsonSchemaOf } from "../../objects/session/tools/toolbox.ts";
import { ignored } from "../../objects/session/tools/warnings.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { definitionSchema, type Fields, IGNORED, invalidJob, payloadSchema } from "./definition.ts";
import { changeJob, type Job, listJobRuns, listJobs, readJob, removeJob, runJob } from "./protocol.ts";
import { creatorOf } from "./rights.ts";
import { scheduleInputSchema } from "./schedule.ts";

const ATTEMPTS = 6;
const BACKOFF_MS = 100;

const fields = z.record(z.string(), z.unknown()).optional();
const parameters = z.object({
  action: z.enum(["status", "list", "get", "add", "update", "remove", "run", "runs", "wake"]),
  jobId: z.string().trim().max(64).optional(),
  id: z.string().trim().max(64).optional(),
  job: fields,
  patch: fields,
  includeDisabled: z.boolean().optional(),
  runMode: z.enum(["due", "force"]).optional(),
  text: z.string().optional(),
});
type Args = z.infer<typeof parameters>;

const accepted = parameters.extend({ job: definitionSchema, patch: definitionSchema });

const USED_BY: Record<Args["action"], (keyof Args)[]> = {
  status: ["includeDisabled"],
  list: ["includeDisabled"],
  get: ["jobId", "id"],
  add: ["job"],
  update: ["jobId", "id", "job", "patch"],
  remove: ["jobId", "id"],
  run: ["jobId", "id", "runMode"],
  runs: ["jobId", "id"],
  wake: ["text"],
};

function warnings({ action, ...given }: Args): string[] {
  const unused = Object.keys(given).filter((name) => !USED_BY[action].includes(name as keyof Args));
  const job = given.patch ?? given.job ?? {};
  const parts = [job, job.schedule, job.payload, job.delivery].filter(isObject);
  return [
    ...ignored(given, unused, `${action} does not use it`),
    ...(action === "update" && given.patch ? ignored(given, ["job"], "`patch` was given") : []),
    ...(given.jobId && given.jobId !== given.id ? ignored(given, ["id"], "`jobId` was given") : []),
    ...parts.flatMap((part) => ignored(part, IGNORED, "Covey has no such setting")),
  ];
}

/** A model fills in what it is shown, so it is shown only what it commonly needs. */
const shown = parameters.pick({ jobId: true, includeDisabled: true }).extend({
  action: parameters.shape.action.exclude(["wake"]),
  job: z
    .object({
      ...definitionSchema.pick({ name: true, agentId: true }).shape,
      enabled: z.boolean(),
      schedule: z.object(scheduleInputSchema.omit({ anchorMs: true }).shape),
      payload: z.object(payloadSchema.pick({ kind: true, message: true, text: true, model: true }).shape),
      delivery: z
        .object({ mode: z.enum(["announce", "none"]), channel: z.string(), to: z.string() })
        .partial()
        .describe("Leave out for this chat"),
    })
    .partial()
    .optional()
    .describe("For update, only what changes"),
});

const iso = (ms: number | undefined): string | null => (ms === undefined ? null : new Date(ms).toISOString());

function summaryOf({ id, name, enabled, schedule, state }: Job): object {
  const { nextRunAtMs, running, lastRun } = state;
  const last = lastRun && { lastRunAt: iso(lastRun.startedAtMs), lastOutcome: lastRun.outcome };
  return { id, name, enabled, schedule, nextRunAt: iso(nextRunAtMs), running: running?.runId, ...last };
}

async function act(args: Args, call: ToolCall & { signal: AbortSignal }) {
  const { session, id: callId, inTurn, signal, by = `session:${session.key}` } = call;
  const { action } = args;
  const owner = session.key;
  const idempotencyKey = `tool/${owner}/${callId}`;
  const change = async (id: string | undefined, changed: Fields | undefined): Promise<object> => {
    if (!changed) throw invalidJob(`${action} needs \`job\`.`);
    const maker = await creatorOf(session, inTurn, signal);
    const asked = { action: id ? "patch" : "add", id, fields: changed, maker, by, idempotencyKey } as const;
    return summaryOf(await session.ask(TENANT, changeJob, { ...asked, epoch: session.state.epoch }, signal));
  };

  if (action === "add") return change(undefined, args.job);
  if (action === "wake") return change(undefined, { schedule: { at: "0s" }, payload: { text: args.text } });
  if (action === "list" || action === "status") {
    const jobs = allOf((after) => session.ask(TENANT, listJobs, { owner, after, limit: limits.pageRows }));
    const listed = (await Array.fromAsync(jobs)).filter((job) => job.enabled || args.includeDisabled);
    return { jobs: action === "list" ? listed.map(summaryOf) : listed.length };
  }
  const id = args.jobId ?? args.id;
  if (!id) throw invalidJob(`${action} needs \`jobId\`.`);
  const ref = { id, owner, by };
  if (action === "update") return change(id, args.patch ?? args.job);
  if (action === "get") return session.ask(TENANT, readJob, ref);
  if (action === "runs") return { runs: await session.ask(TENANT, listJobRuns, ref) };
  if (action === "remove")
    return session.ask(TENANT, removeJob, { ...ref, idempotencyKey }, signal).then(() => ({ removed: id }));
  if (args.runMode !== "due") return session.ask(TENANT, runJob, { ...ref, idempotencyKey }, signal);
  return { ...summaryOf(await session.ask(TENANT, readJob, ref)), ran: false, note: "A due job starts by itself." };
}

/** A change whose answer was lost may have been made. A model that was told of an error would make it again. */
async function actSurely(args: Args, call: ToolCall & { signal: AbortSignal }): Promise<object> {
  const { host } = call.session;
  for (let attempt = 1; ; attempt++) {
    try {
      return await act(args, call);
    } catch (error) {
      if (error instanceof Refusal || call.signal.aborted) throw error;
      if (attempt === ATTEMPTS) throw new Error(`${messageOf(error)} It may have taken effect: list the jobs first.`);
      await sleep(host, backoffMs(host, attempt, BACKOFF_MS));
    }
  }
}

export const cronTool: Tool = defineTool({
  name: "cron",
  description: "Schedule reminders and tasks for this session, once or repeatedly. Every answer has the current time.",
  parameters,
  brief: { description: "Schedule reminders and tasks." },
  schema: () => jsonSchemaOf(shown),
  accepted: () => jsonSchemaOf(accepted),
  warnings,
  available: ({ config }) => config.cron.enabled,
  // The tenant makes each change under the call's id, so a second call finds it done.
  repeatable: true,
  execute: async (args, call) =>
    jsonResult({ status: "ok", ...(await actSurely(args, call)), now: iso(call.session.host.now()) }),
});
