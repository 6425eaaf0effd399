export const watchingLimits = {
  /** The runs that a tree's stream starts with: the newest, and as many of the older ones that have not ended. */
  treeRuns: 2000,
  /** Streams of trees that one tenant has open. */
  treeStreams: 200,
  /** Streams of trees that one end user has open. */
  userTreeStreams: 10,
  /** How long a tree's stream lasts. The client then resumes it, which checks its key again. */
  treeStreamMs: 10 * 60_000,
  /** How long after a tree's last stream has ended a client that resumes gets only what it missed. */
  treeResumeMs: 60_000,
  /** Streams that one console's socket carries at once. */
  consoleSocketStreams: 8,
  /** How long a console's socket stays open while it carries no stream. */
  consoleSocketIdleMs: 5000,
} as const;
