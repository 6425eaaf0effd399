export const runnerLimits = {
  /** The time of one command on a runner. */
  runnerCommandSeconds: 86_400,
  /** The variables that one command on a runner is given, as JSON. */
  runnerEnvChars: 100_000,
  /** What is kept of a command's output on a runner. A longer one loses its middle. */
  runnerOutputChars: 200_000,
  /** What a command on a runner may print before it is ended. */
  runnerPrintedBytes: 256 * 1024 * 1024,
  /** Commands that one session has running, and also the ended ones whose output it keeps. */
  sessionCommands: 16,
  /** Commands that run on one runner, or wait for it. */
  runnerCommands: 500,
  /** One end user's commands that run on one runner, or wait for it. */
  runnerUserCommands: 100,
  /** The programs that a runner reports for skills. One that comes later on its `PATH` counts as missing. */
  runnerPrograms: 20_000,
  /** A file that a runner sends to the workspace. A larger one stays on the runner. */
  runnerFileBytes: 16_000_000,
  /** The time for a runner to start an MCP server or a harness, and to connect first if it has to. */
  runnerDialMs: 8000,
  /** How often a runner checks its connection. It connects again when a check has had no answer by the next. */
  runnerPingMs: 20_000,
  /** How long a runner keeps its copy of a workspace that no command uses. */
  runnerKeepMs: 14 * 86_400_000,
} as const;
