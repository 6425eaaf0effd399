import type { Actor } from "../../actor/actor.ts";
import { type Address, sessionAddress, userOf } from "../../actor/address.ts";
import { audit, ofUser } from "../../actor/audit.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { once } from "../../actor/receipts.ts";
import { configOf } from "../../objects/tenant/config-versions.ts";
import { settingsChanged } from "../../objects/tenant/hooks.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { addressOfUser } from "../../objects/tenant/users.ts";
import { Refusal } from "../../refusal.ts";
import { cronLimits } from "./limits.ts";
import { type JobRun, jobFired, jobRunEnded, jobRunPostponed, runJob } from "./protocol.ts";
import { nextTime } from "./schedule.ts";
import {
  armTimer,
  cronTimer,
  deleteJob,
  dueJobs,
  findJob,
  isPaused,
  recordRun,
  requireJob,
  type StoredJob,
  saveJob,
  visibleJob,
} from "./store.ts";
import { runnerKey } from "./target.ts";

/** The message is stored with the job's new state, so that a crash neither loses a run nor doubles it. */
function start(
  actor: Actor,
  { job, maker, waitingSinceMs }: StoredJob,
  dueAtMs: number,
  nextRunAtMs: number | undefined,
): JobRun {
  const { host } = actor;
  const runId = job.state.running?.runId ?? host.uuid();
  const running = { runId, sessionKey: runnerKey(configOf(actor), job), dueAtMs, startedAtMs: host.now() };
  actor.send(addressOfUser(actor, job.user, sessionAddress(running.sessionKey)), jobFired, {
    job,
    maker,
    runId,
    dueAtMs,
  });
  saveJob(actor, { job: { ...job, state: { ...job.state, running, nextRunAtMs } }, maker, waitingSinceMs });
  return running;
}

function startDue(actor: Actor): void {
  for (const stored of dueJobs(actor)) {
    const { schedule, state } = stored.job;
    if (state.running) start(actor, stored, state.running.dueAtMs, state.nextRunAtMs);
    // The next time counts from now, so any number of missed times leads to just one run.
    else start(actor, stored, state.nextRunAtMs as number, nextTime(schedule, actor.host.now()));
  }
  armTimer(actor);
}

function startNow(actor: Actor, stored: StoredJob): JobRun {
  const { running, nextRunAtMs } = stored.job.state;
  if (isPaused(actor)) throw new Refusal(409, "cron_paused", "Jobs are paused. See cron.enabled in the config.");
  if (running)
    throw new Refusal(409, "job_running", `The job ${stored.job.id} is running already, as ${running.runId}.`);
  return start(actor, stored, actor.host.now(), nextRunAtMs);
}

export function finish(actor: Actor, { job, maker }: StoredJob, lastRun: JobRun): void {
  const { outcome } = lastRun;
  let { nextRunAtMs } = job.state;
  const isLast = job.enabled && nextRunAtMs === undefined;
  if (isLast && outcome === "success" && (job.deleteAfterRun ?? job.schedule.kind === "at")) {
    return deleteJob(actor, job);
  }
  const consecutiveErrors = outcome === "success" || outcome === "killed" ? 0 : job.state.consecutiveErrors + 1;
  if (consecutiveErrors > 1 && nextRunAtMs !== undefined) {
    const pauseMs = Math.min(cronLimits.cronBackoffMs * 2 ** (consecutiveErrors - 2), cronLimits.cronLongestBackoffMs);
    nextRunAtMs = nextTime(job.schedule, actor.host.now() + pauseMs) ?? nextRunAtMs;
  }
  recordRun(actor, job, lastRun);
  const state = { nextRunAtMs, lastRun, consecutiveErrors };
  saveJob(actor, { job: { ...job, enabled: job.enabled && !isLast, state }, maker });
}

/** Nothing, if the job has been removed since, or made again under its id. */
function runningAs(actor: Actor, from: Address, id: string, runId: string): StoredJob | undefined {
  const stored = findJob(actor, { id, user: userOf(from)?.id });
  return stored?.job.state.running?.runId === runId ? stored : undefined;
}

/** Starts each job at its times, and follows the run to its end. */
export const clock: Handlers = [
  cronTimer.handle(startDue),
  settingsChanged.handle(armTimer),

  runJob.handle(async (actor, { idempotencyKey, ...ref }, by = ref.by, whose) => {
    const run = once(actor, idempotencyKey && listedKey(whose, `cron.run/${ref.id}/${idempotencyKey}`), () => {
      const stored = requireJob(actor, ref, whose);
      audit(actor, by, "job.started", ref.id, ofUser(stored.job.user));
      return startNow(actor, stored);
    });
    const user = visibleJob(actor, ref.id, whose)?.job.user;
    await actor.sender.drained(addressOfUser(actor, user, sessionAddress(run.sessionKey)));
    const { lastRun } = visibleJob(actor, ref.id, whose)?.job.state ?? {};
    return lastRun?.runId === run.runId ? lastRun : run;
  }),

  jobRunEnded.handle((actor, { jobId, ...ending }, from) => {
    const stored = runningAs(actor, from, jobId, ending.runId);
    const running = stored?.job.state.running;
    if (running) finish(actor, stored, { ...running, ...ending, endedAtMs: actor.host.now() });
  }),

  jobRunPostponed.handle((actor, { jobId, runId }, from) => {
    const stored = runningAs(actor, from, jobId, runId);
    if (!stored) return;
    const nowMs = actor.host.now();
    const { waitingSinceMs = nowMs } = stored;
    // The session may stay full for days while its children wait for a person, so the pause grows with the wait.
    const pauseMs = Math.max(Math.round((nowMs - waitingSinceMs) / 4), cronLimits.cronRetryMs);
    saveJob(actor, {
      ...stored,
      waitingSinceMs,
      retryAtMs: nowMs + Math.min(pauseMs, cronLimits.cronLongestBackoffMs),
    });
  }),
];
