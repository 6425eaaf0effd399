import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import type { Whose } from "../../actor/address.ts";
import { defineTables } from "../../actor/db.ts";
import { defineTimer } from "../../actor/handlers.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Page, Paging } from "../../api/pages.ts";
import { configOf } from "../../objects/tenant/config-versions.ts";
import { tenantRecord } from "../../objects/tenant/record.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { Refusal } from "../../refusal.ts";
import { cronLimits } from "./limits.ts";
import type { Creator, Job, JobRef, JobRun } from "./protocol.ts";

const tables = defineTables("cron", [
  "CREATE TABLE cron_jobs (id TEXT NOT NULL UNIQUE, owner TEXT, due_at_ms INTEGER, record TEXT NOT NULL)",
  "CREATE INDEX cron_jobs_by_time ON cron_jobs (due_at_ms) WHERE due_at_ms IS NOT NULL",
  "CREATE TABLE cron_runs (job_id TEXT NOT NULL, run TEXT NOT NULL)",
  "CREATE INDEX cron_runs_by_job ON cron_runs (job_id)",
  "CREATE INDEX cron_jobs_by_user ON cron_jobs (record ->> '$.job.user', id)",
]);

const USER = "record ->> '$.job.user'";

/** One timer serves all of a tenant's jobs. */
export const cronTimer = defineTimer("cron");

export interface StoredJob {
  job: Job;
  maker?: Creator;
  /** When the run under way is offered again to a session that had no room for it. */
  retryAtMs?: number;
  /** When it first found no room. */
  waitingSinceMs?: number;
}

type JobName = { id: string; user?: Whose };

function select(actor: Actor, where: string, ...params: (string | number | null)[]): StoredJob[] {
  const rows = actor.db.all<{ record: string }>(tables, `SELECT record FROM cron_jobs WHERE ${where}`, ...params);
  return rows.map((row) => JSON.parse(row.record));
}

/** Two users may have jobs of the same id, so the tables hold it together with its user. */
function rowId({ id, user }: JobName): string {
  return listedKey(user, id);
}

export function findJob(actor: Actor, name: JobName): StoredJob | undefined {
  return select(actor, "id = ?", rowId(name))[0];
}

/** An id that Covey made is unique, so a caller who sees everyone's jobs need not say whose it is. */
export function visibleJob(actor: Actor, id: string, whose: Whose): StoredJob | undefined {
  const own = findJob(actor, { id, user: whose });
  if (own || whose !== undefined || !z.uuid().safeParse(id).success) return own;
  return select(actor, "record ->> '$.job.id' = ?", id)[0];
}

export function requireJob(actor: Actor, { id, owner }: JobRef, whose: Whose): StoredJob {
  const stored = visibleJob(actor, id, whose);
  if (stored && (owner === undefined || owner === stored.maker?.sessionKey)) return stored;
  throw new Refusal(404, "unknown_job", `There is no job ${id}${owner ? " of this session" : ""}.`);
}

export function allJobs(actor: Actor, whose?: Whose, owner?: string): StoredJob[] {
  const where = new Conditions().add(`${USER} IS ?`, whose).add("owner = ?", owner);
  return select(actor, `${where.sql} ORDER BY id`, ...where.params);
}

export function dueJobs(actor: Actor): StoredJob[] {
  return select(actor, "due_at_ms <= ? ORDER BY due_at_ms", actor.host.now());
}

export function pageOfJobs(
  actor: Actor,
  { after, limit, owner }: Paging & { owner?: string },
  whose: Whose,
): Page<Job> {
  const where = new Conditions().past(after, ["id"], ">").add("owner = ?", owner).add(`${USER} IS ?`, whose);
  return toPage(
    select(actor, `${where.sql} ORDER BY id LIMIT ?`, ...where.params, limit + 1),
    limit,
    ({ job }) => [rowId(job)],
    ({ job }) => job,
  );
}

export function assertRoom(actor: Actor, user: string | undefined): void {
  const query = `SELECT count(*) AS count FROM cron_jobs WHERE ${USER} IS ?`;
  const count = actor.db.first<{ count: number }>(tables, query, user ?? null)?.count ?? 0;
  const [holder, most] = user === undefined ? ["tenant", cronLimits.cronJobs] : ["user", cronLimits.cronUserJobs];
  if (count >= most) throw new Refusal(409, "too_many_jobs", `A ${holder} has at most ${most} jobs. Remove one first.`);
}

export function isPaused(actor: Actor): boolean {
  return actor.db.get(tenantRecord)?.state !== "active" || !configOf(actor).cron.enabled;
}

export function armTimer(actor: Actor): void {
  const earliest = "SELECT min(due_at_ms) AS ms FROM cron_jobs WHERE due_at_ms IS NOT NULL";
  const dueAtMs = actor.db.first<{ ms: number | null }>(tables, earliest)?.ms;
  if (!dueAtMs || isPaused(actor)) actor.timers.clear(cronTimer);
  else if (dueAtMs !== actor.timers.dueAtMs(cronTimer)) actor.timers.set(cronTimer, dueAtMs);
}

/** A job that is running is not due, whatever the time: that is what keeps its runs from piling up. */
export function saveJob(actor: Actor, stored: StoredJob): Job {
  const { job, maker, retryAtMs } = stored;
  const dueAtMs = job.state.running ? retryAtMs : job.state.nextRunAtMs;
  const upsert = "INSERT OR REPLACE INTO cron_jobs VALUES (?, ?, ?, ?)";
  actor.db.run(tables, upsert, rowId(job), maker?.sessionKey ?? null, dueAtMs ?? null, JSON.stringify(stored));
  armTimer(actor);
  return job;
}

export function deleteJob(actor: Actor, name: JobName): void {
  const id = rowId(name);
  actor.db.run(tables, "DELETE FROM cron_jobs WHERE id = ?", id);
  actor.db.run(tables, "DELETE FROM cron_runs WHERE job_id = ?", id);
  armTimer(actor);
}

export function recordRun({ db }: Actor, name: JobName, run: JobRun): void {
  const jobId = rowId(name);
  db.run(tables, "INSERT INTO cron_runs VALUES (?, ?)", jobId, JSON.stringify(run));
  const older = "SELECT rowid FROM cron_runs WHERE job_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?";
  db.run(tables, `DELETE FROM cron_runs WHERE rowid IN (${older})`, jobId, cronLimits.cronHistoryRuns);
}

/** The runs that have ended, the latest first. */
export function endedRuns({ db }: Actor, name: JobName): JobRun[] {
  const query = "SELECT run FROM cron_runs WHERE job_id = ? ORDER BY rowid DESC";
  return db.all<{ run: string }>(tables, query, rowId(name)).map((row) => JSON.parse(row.run));
}

/** Takes the summaries and errors out of the history of these runs. */
export function eraseRunTexts({ db }: Actor, runIds: string[], user: string | undefined): void {
  const update = `UPDATE cron_runs SET run = json_remove(run, '$.summary', '$.error')
    WHERE job_id IN (SELECT id FROM cron_jobs WHERE ${USER} IS ?) AND run ->> '$.runId' IN (SELECT value FROM json_each(?))`;
  db.run(tables, update, user ?? null, JSON.stringify(runIds));
}
