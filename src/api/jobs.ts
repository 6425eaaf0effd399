import type { Outcome } from "./records.ts";

// What every client can count on in the answers of `/v1/cron`. The extension's own schemas have the rest.

export type JobSchedule =
  { kind: "at"; at: string } | { kind: "every"; everyMs: number } | { kind: "cron"; expr: string; tz: string };

export interface JobRunSummary {
  runId: string;
  sessionKey: string;
  startedAtMs: number;
  outcome?: Outcome;
  error?: string;
  summary?: string;
}

export interface JobSummary {
  id: string;
  user?: string;
  name?: string;
  enabled: boolean;
  schedule: JobSchedule;
  payload: { message?: string; text?: string };
  state: { nextRunAtMs?: number; running?: JobRunSummary; lastRun?: JobRunSummary };
}
