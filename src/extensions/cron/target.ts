import type { Config } from "../../config/schema.ts";
import { resolveKey } from "../../objects/session/keys.ts";
import type { Job } from "./protocol.ts";

/** Whether a run is a sub-agent's task, and not a turn of a session that lives on. */
export function isTask({ payload, sessionTarget = "isolated" }: Job): boolean {
  return payload.kind === "agentTurn" && (sessionTarget === "isolated" || sessionTarget === "current");
}

export function namedSession(config: Config, { sessionTarget, agentId }: Job): string | undefined {
  const typed = /^session:(.+)$/.exec(sessionTarget ?? "")?.[1];
  return typed && resolveKey(config, typed, agentId);
}

/** The session that takes the turn, or spawns the task. A job that a session made never leaves that session. */
export function runnerKey(config: Config, job: Job): string {
  if (job.createdBy) return job.createdBy;
  return isTask(job) ? `cron:${job.id}` : (namedSession(config, job) ?? resolveKey(config, "main", job.agentId));
}
