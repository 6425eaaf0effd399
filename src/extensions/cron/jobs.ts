import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import { sessionAddress, type Whose } from "../../actor/address.ts";
import { audit, ofUser } from "../../actor/audit.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { once, readReceipt } from "../../actor/receipts.ts";
import type { Caller } from "../../api/audit.ts";
import { configOf } from "../../objects/tenant/config-versions.ts";
import { exporting, importing } from "../../objects/tenant/hooks.ts";
import { isLocal } from "../../objects/tenant/record.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { addressOfUser } from "../../objects/tenant/users.ts";
import { type Definition, parseOrRefuse, patched, readDefinition } from "./definition.ts";
import { unlessErased } from "./erasure.ts";
import { cronLimits } from "./limits.ts";
import {
  changeJob,
  creatorSchema,
  dryRun,
  type Job,
  type JobChange,
  jobSchema,
  listJobRuns,
  listJobs,
  readJob,
  removeJob,
} from "./protocol.ts";
import { assertSchedule, firstTime, readSchedule } from "./schedule.ts";
import {
  allJobs,
  assertRoom,
  deleteJob,
  endedRuns,
  findJob,
  pageOfJobs,
  requireJob,
  type StoredJob,
  saveJob,
} from "./store.ts";
import { runnerKey } from "./target.ts";

const exportedSchema = z.object({ job: jobSchema, maker: creatorSchema.optional() });

function leastIntervalMs(actor: Actor): number {
  return isLocal(actor) ? cronLimits.cronLocalIntervalMs : cronLimits.cronIntervalMs;
}

function definitionOf({ id, user, createdBy, createdAtMs, updatedAtMs, state, ...definition }: Job): Definition {
  return definition;
}

/** The job as the change would leave it. */
function draft(actor: Actor, id: string, change: JobChange, whose: Whose): StoredJob {
  const nowMs = actor.host.now();
  const owner = change.maker?.sessionKey;
  const stored =
    change.action === "patch" ? requireJob(actor, { id, owner }, whose) : findJob(actor, { id, user: whose });
  const user = stored?.job.user ?? whose ?? undefined;
  if (!stored) assertRoom(actor, user);
  const before = stored?.job;
  const isPatch = before && change.action === "patch";
  const definition = readDefinition(isPatch ? patched(definitionOf(before), change.fields) : change.fields);
  const schedule = readSchedule(definition.schedule, nowMs, before?.schedule);
  assertSchedule(schedule, leastIntervalMs(actor));
  const keepsTimes = before?.enabled && JSON.stringify(before.schedule) === JSON.stringify(schedule);
  let nextRunAtMs: number | undefined;
  if (definition.enabled) nextRunAtMs = keepsTimes ? before.state.nextRunAtMs : firstTime(schedule, nowMs);
  // Whoever changes a job with the tool puts its own rights in place of the earlier ones.
  const maker = change.maker ?? stored?.maker;
  const job: Job = {
    id,
    user,
    ...definition,
    schedule,
    createdBy: maker?.sessionKey,
    createdAtMs: before?.createdAtMs ?? nowMs,
    updatedAtMs: nowMs,
    state: { ...before?.state, nextRunAtMs, consecutiveErrors: keepsTimes ? before.state.consecutiveErrors : 0 },
  };
  return { ...stored, job, maker };
}

async function change(actor: Actor, asked: JobChange, by: Caller | undefined = asked.by, whose?: Whose): Promise<Job> {
  const key = asked.idempotencyKey && listedKey(whose, `cron.change/${asked.idempotencyKey}`);
  const known = key && readReceipt<Job>(actor, key);
  if (known) return known.value;
  const id = asked.id ?? actor.host.uuid();
  const { job, maker } = draft(actor, id, asked, whose);
  // A job that can no longer run can still be turned off.
  if (asked.action !== "patch" || job.enabled) {
    const firing = { job, maker, runId: actor.host.uuid(), dueAtMs: actor.host.now(), epoch: asked.epoch };
    const runner = addressOfUser(actor, job.user, sessionAddress(runnerKey(configOf(actor), job)));
    await unlessErased(actor, job, actor.ask(runner, dryRun, firing));
  }
  // It is drafted again, since a run may have begun or ended meanwhile.
  return once(actor, key, () => {
    audit(actor, by, findJob(actor, job) ? "job.changed" : "job.created", id, ofUser(job.user));
    return saveJob(actor, draft(actor, id, asked, whose));
  });
}

/** A job that the tenant has already stays as it is, so that a second import repeats no run. */
function importJob(actor: Actor, record: unknown): void {
  const { job, maker } = parseOrRefuse(exportedSchema, record);
  if (findJob(actor, job)) return;
  assertRoom(actor, job.user);
  assertSchedule(job.schedule, leastIntervalMs(actor));
  const { running, ...state } = job.state;
  const enabled = job.enabled && state.nextRunAtMs !== undefined;
  const imported: Job = {
    ...job,
    ...readDefinition(definitionOf(job)),
    schedule: job.schedule,
    enabled,
    createdBy: maker?.sessionKey,
    state: { ...state, nextRunAtMs: enabled ? state.nextRunAtMs : undefined },
  };
  runnerKey(configOf(actor), imported);
  saveJob(actor, { job: imported, maker });
}

export const jobs: Handlers = [
  changeJob.handle(change),
  readJob.handle((actor, ref, _by, whose) => requireJob(actor, ref, whose).job),
  listJobs.handle((actor, filter, _by, whose) => pageOfJobs(actor, filter, whose)),

  listJobRuns.handle((actor, ref, _by, whose) => {
    const { job } = requireJob(actor, ref, whose);
    const { running } = job.state;
    return [...(running ? [running] : []), ...endedRuns(actor, job)];
  }),

  removeJob.handle((actor, { idempotencyKey, ...ref }, by = ref.by, whose) =>
    once(actor, idempotencyKey && listedKey(whose, `cron.remove/${idempotencyKey}`), () => {
      const { job } = requireJob(actor, ref, whose);
      deleteJob(actor, job);
      audit(actor, by, "job.removed", ref.id, ofUser(job.user));
    }),
  ),

  exporting.handle((actor) => ({ name: "cron", records: allJobs(actor).map(({ job, maker }) => ({ job, maker })) })),
  importing.handle((actor, { name, record }) => {
    if (name !== "cron") return undefined;
    importJob(actor, record);
    return true;
  }),
];
