import type { Actor } from "../../actor/actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import { forgetReceipts } from "../../actor/receipts.ts";
import { exportingUser, sessionErased, tasksErased, userErased } from "../../objects/tenant/hooks.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { ERASED } from "../../refusal.ts";
import { finish } from "./clock.ts";
import type { Job } from "./protocol.ts";
import { allJobs, deleteJob, eraseRunTexts, saveJob } from "./store.ts";

/** The jobs that are being checked before they are stored. */
const draftsOf = defineMemory(() => new Set<Job>());

/** Waits for `check`, and throws if the job's session or user was erased meanwhile. */
export async function unlessErased(actor: Actor, draft: Job, check: Promise<void>): Promise<void> {
  const drafts = draftsOf(actor).add(draft);
  try {
    await check;
    if (!drafts.has(draft)) throw ERASED;
  } finally {
    drafts.delete(draft);
  }
}

/** Those that one session made or, without `owner`, all of the user's. */
function eraseJobs(actor: Actor, user: string | undefined, owner?: string): void {
  const isTheirs = (job: Job): boolean => job.user === user && (owner === undefined || job.createdBy === owner);
  for (const { job } of allJobs(actor, user ?? null, owner)) deleteJob(actor, job);
  for (const draft of draftsOf(actor)) if (isTheirs(draft)) draftsOf(actor).delete(draft);
  // The receipt of a change holds the job, and outlasts it.
  forgetReceipts(actor, listedKey(user, "cron.change/"), (json) => isTheirs(JSON.parse(json).value));
}

/** A job that stays keeps no text of an erased task, and no longer waits for its end. */
function eraseRuns(actor: Actor, runIds: string[], user: string | undefined): void {
  eraseRunTexts(actor, runIds, user);
  for (const stored of allJobs(actor, user ?? null)) {
    const { job } = stored;
    const { running, lastRun } = job.state;
    if (running && runIds.includes(running.runId)) {
      finish(actor, stored, { ...running, outcome: "killed", endedAtMs: actor.host.now() });
    } else if (lastRun && runIds.includes(lastRun.runId)) {
      const { summary, error, ...rest } = lastRun;
      saveJob(actor, { ...stored, job: { ...job, state: { ...job.state, lastRun: rest } } });
    }
  }
}

export const erasure: Handlers = [
  sessionErased.handle((actor, { key, user }) => eraseJobs(actor, user, key)),
  tasksErased.handle((actor, { runIds, user }) => eraseRuns(actor, runIds, user)),
  userErased.handle((actor, { user }) => {
    eraseJobs(actor, user);
    forgetReceipts(actor, listedKey(user, "cron."), () => true);
  }),
  exportingUser.handle((actor, { user }) => ({
    name: "cron",
    records: allJobs(actor, user).map(({ job, maker }) => ({ job, maker })),
  })),
];
