import { TENANT } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import { defineTimer } from "../../actor/handlers.ts";
import { addUsage, type Usage } from "../../api/entries.ts";
import type { SessionRecord, TaskProgress } from "../../api/records.ts";
import { limits } from "../../limits/index.ts";
import type { ModelInfo } from "../../models/types.ts";
import { cutWithMark } from "../../text/cut.ts";
import { type DirectoryUpdate, directoryUpdated, type UsageLine } from "../tenant/protocol.ts";
import { kindOfKey } from "./keys.ts";
import { isIdle } from "./lifecycle.ts";
import { sessionModels } from "./models.ts";
import type { Session } from "./session.ts";
import type { EndedRun, Run } from "./state.ts";
import { reportProgress } from "./subagents/child/start.ts";
import { reportChildren } from "./subagents/parent/handover.ts";

/** Set while the directory is out of date. It holds the usage that has not been reported yet. */
const unpublished = defineCell<UsageLine[]>("unpublished");
export const publishTimer = defineTimer("publish");

/** Changes reach the directory together and a little later, so that no run waits for the `Tenant` object. */
export function publishSoon(session: Session): void {
  if (session.db.get(unpublished)) return;
  session.db.transact(() => {
    session.db.set(unpublished, []);
    session.timers.set(publishTimer, session.host.now() + limits.directoryLagMs);
  });
}

export function isBehind(session: Session): boolean {
  return session.db.get(unpublished) !== undefined;
}

export function publish(session: Session): void {
  const usage = session.db.get(unpublished);
  if (!usage) return;
  session.db.transact(() => {
    const update: DirectoryUpdate = {
      session: session.exists ? sessionRecord(session) : undefined,
      tasks: [...reportProgress(session), ...reportChildren(session)],
      usage,
      storedBytes: session.host.storage.sizeBytes(),
    };

    session.send(TENANT, directoryUpdated, update);
    session.db.set(unpublished, undefined);
    session.timers.clear(publishTimer);
  });
}

/** Await this before an id leaves the service, so that it resolves as soon as its holder asks. */
export function publishNow(session: Session): Promise<void> {
  publish(session);
  return session.sender.drained(TENANT);
}

/** Counts one model call for the run, the session and the tenant's bill. */
export function recordUsage(session: Session, model: Pick<ModelInfo, "ref" | "payer">, usage: Usage): void {
  const { state, run, db } = session;
  if (run) session.updateRun({ usage: addUsage(run.usage, usage) });
  session.update({ usage: addUsage(state.usage, usage), contextTokens: usage.input });
  const day = new Date(session.host.now()).toISOString().slice(0, 10);
  const line: UsageLine = { day, agentId: state.agentId, model: model.ref, payer: model.payer, calls: 1, usage };
  db.set(unpublished, [...(db.get(unpublished) ?? []), line]);
}

export function sessionRecord(session: Session): SessionRecord {
  const { state, run } = session;
  return {
    key: state.key,
    sessionId: state.sessionId,
    user: state.user,
    agentId: state.agentId,
    kind: kindOfKey(state.key),
    ancestors: state.ancestors,
    label: state.label,
    title: state.title,
    channel: (state.lastRoute ?? state.originRoute)?.channel,
    model: sessionModels(session)[0],
    state: run?.phase.state ?? "idle",
    busy: !isIdle(session),
    usage: state.usage,
    contextTokens: state.contextTokens,
    abortedLastRun: state.abortedLastRun,
    createdAt: state.createdAtMs,
    updatedAt: state.updatedAtMs,
    archivedAt: state.archivedAtMs,
  };
}

function field(text: string | undefined): string | undefined {
  return text && cutWithMark(text, limits.taskFieldChars);
}

export function taskProgress(run: Run | EndedRun): TaskProgress {
  const { phase, usage, steps, open } = run;
  const shared = {
    usage,
    steps,
    progress: run.progress,
    startedAt: run.startedAtMs,
    lastProgressAt: run.lastProgressAtMs,
  };
  if ("outcome" in run) {
    return { ...shared, state: "ended", outcome: run.outcome, endedAt: run.endedAtMs, lastError: field(run.error) };
  }
  const live = { ...shared, state: phase.state, lastError: field(run.lastError) };
  if (phase.state === "queued") return { ...live, waitingOn: "lane" };
  if (phase.state === "running") {
    return { ...live, activity: field(open?.names[open.calls.findIndex((call) => call !== "done")]) ?? "model" };
  }
  return { ...live, waitingOn: phase.on, nextRetryAt: phase.on === "retry" ? phase.untilMs : undefined };
}
