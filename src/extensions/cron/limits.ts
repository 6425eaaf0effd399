export const cronLimits = {
  /** Scheduled jobs of one tenant, beside those of its end users. */
  cronJobs: 200,
  /** Scheduled jobs of one end user. */
  cronUserJobs: 25,
  /** A job's definition, as JSON. */
  cronJobChars: 64_000,
  /** The shortest time between two runs of a job. */
  cronIntervalMs: 60_000,
  /** The shortest time between two runs of a job under `covey dev`. */
  cronLocalIntervalMs: 1000,
  /** The runs that a job's history keeps. */
  cronHistoryRuns: 50,
  /** The least pause after a job's second failure in a row. It doubles with each further one. */
  cronBackoffMs: 60_000,
  /** The longest pause after a job's failures. */
  cronLongestBackoffMs: 3_600_000,
  /** The least pause of a job whose session has `maxChildrenPerAgent` children. It grows to a quarter of the wait so far, up to `cronLongestBackoffMs`. */
  cronRetryMs: 5000,
  /** `HEARTBEAT.md` in the request of a heartbeat. A longer one is cut, with a mark. */
  heartbeatChars: 20_000,
} as const;
