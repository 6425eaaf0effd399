export const workflowLimits = {
  /** The memory of a workflow's script. A call that has not settled takes about 800 bytes of it. */
  scriptMemoryBytes: 80 * 1024 * 1024,
  /** What a script may compute between two results. A step is a function call, a turn of a loop or 4 characters. */
  scriptSteps: 100_000_000,
  /** The steps that a script may compute in all. A resume never has to repeat more. */
  scriptTotalSteps: 2_000_000_000,
  /** The time that a script may compute between two results. It has no effect on Cloudflare, where the clock stands still meanwhile. */
  scriptBusyMs: 60_000,
  /** The calls of one script: agents, tools, sleeps and waits together. */
  workflowCalls: 500_000,
  /** One call of a script, or its return value, as JSON. */
  workflowValueChars: 2_500_000,
  /** All the calls of one script together, as JSON. */
  workflowCallsChars: 500_000_000,
  /** The agents of one workflow that work at once, however wide the lane is. */
  workflowConcurrency: 1000,
  /** The `retries` of one agent. */
  agentRetries: 10,
  /** The `id` of a batch's item, or the name of an event. */
  workflowNameChars: 200,
  /** The body of an event. */
  eventChars: 1_000_000,
  /** Events that wait for a script to ask for them. */
  waitingEvents: 1000,
  /** The phases in a workflow's `progress`; earlier ones make room. */
  shownPhases: 20,
  /** The failures, and the lines of the log, in a workflow's `progress`. The latest are kept. */
  shownLines: 10,
  /** One line or one phase's title in a workflow's `progress`. A longer one is cut. */
  shownLineChars: 300,
  /** The run ids in one call of `agents_wait`. */
  awaitedIds: 1000,
  /** The collector children of one session that work or queue, in all its groups. */
  liveCollectors: 1000,
} as const;
