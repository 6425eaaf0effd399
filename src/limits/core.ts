export const coreLimits = {
  /** The body of one request. */
  requestBytes: 16 * 1024 * 1024,
  /** A session key. */
  sessionKeyChars: 512,
  /** A spawn's task, or a steer. */
  taskChars: 1_000_000,
  /** The messages of one chat completion request. */
  historyMessages: 20_000,
  /** The system messages of one chat completion request, together. */
  instructionChars: 400_000,
  /** The `stop` sequences of one chat completion request. */
  stopSequences: 16,
  /** One `stop` sequence. */
  stopSequenceChars: 1000,
  /** The unused fields of one request that its `warnings` name; one more warning says that there were others. */
  requestWarnings: 20,
  /** A spawn's label. */
  labelChars: 200,
  /** The client's own tools in a chat completion or a response. */
  clientTools: 128,
  /** The client's own tools together, as JSON. */
  clientToolChars: 200_000,
  /** A task's `metadata`, as JSON. */
  metadataChars: 4000,
  /** A task's `value` in a list, as JSON; a longer one is shown only when the task is read. */
  listedValueChars: 4000,
  /** An `Idempotency-Key`. */
  idempotencyKeyChars: 256,
  /** How long an idempotency key is remembered. */
  idempotencyMs: 7 * 24 * 3_600_000,
  /** Messages and steers that wait in one session's inbox. */
  inboxItems: 1000,
  /** Rows in one page of a list. */
  pageRows: 500,
  /** The text of one page of a list; a page of larger rows has fewer. */
  pageOfRowsChars: 4_000_000,
  /** Tool calls in one reply of a model; further ones get an error as their result. */
  toolCallsPerStep: 64,
  /** A tool's result or a child's, as the model first sees it; `read_more` gives the rest. */
  resultChars: 24_000,
  /** The whole of a child's result; a longer one is cut with a mark. */
  wholeResultChars: 2_500_000,
  /** An error, or the name of a tool, in a task's record. */
  taskFieldChars: 4000,
  /** Steps in a row that repeat the same calls with the same results before the run fails. */
  repeatedSteps: 8,
  /** Attempts on the last model that a run has, for errors that may pass. */
  modelAttempts: 6,
  /** Attempts on a model that has a fallback. */
  modelAttemptsBeforeFallback: 2,
  /** The first pause between attempts on a model. It doubles each time. */
  modelBackoffMs: 1000,
  /** The longest `retry-after` of a provider that is waited for. */
  modelRetryAfterMs: 300_000,
  /** How long a sub-agent retries a provider's 429s before they count as failed attempts. */
  rateLimitPatienceMs: 15 * 60_000,
  /** How long the lane stays narrowed after a 429, and the longest that it pauses for one. */
  slowDownMs: 60_000,
  /** Turns that a requester takes to answer a result before it counts as undelivered. */
  handoverAttempts: 7,
  /** The first pause before a requester tries again to answer a result. It doubles each time. */
  handoverBackoffMs: 5000,
  /** The images in a prompt, as base64, before the session is compacted. */
  contextChars: 16_000_000,
  /** The messages in a prompt before the session is compacted. */
  contextMessages: 800,
  /** One call of `/tools/invoke`. */
  invokeMs: 900_000,
  /** The time to close a run's tabs and connections. After it, the result is sent anyway. */
  closingMs: 15_000,
  /** How often a paused run checks whether its tenant is still suspended. */
  suspensionCheckMs: 600_000,
  /** How often a working session proves that it is alive. */
  heartbeatMs: 20_000,
  /** How long a lane slot is held without a heartbeat before its holder is asked. */
  leaseMs: 120_000,
  /** How long a child may be silent before its requester asks it. */
  staleMs: 600_000,
  /** Restarts in a row, with no step stored between them, before a run ends as `unknown`. */
  recoveries: 5,
  /** Restarts that are further apart than this do not count towards `recoveries`. */
  recoveryWindowMs: 600_000,
  /** How long an ended child stays in lists and can be a target. */
  recentMs: 30 * 60_000,
  /** How long a change of config, key or secret may take to reach running work. */
  tenantCacheMs: 5000,
  /** How far the directory of sessions and tasks may lag. */
  directoryLagMs: 1000,
  /** How often an idle stream sends a keep-alive. */
  keepAliveMs: 10_000,
  /** Events that may wait for one slow reader of a stream before it is disconnected. */
  streamBacklogEvents: 10_000,
  /** The size of those events together. A session's WebSocket is closed with the code 1013 once it has been sent this much, and resumes with `?after=`. */
  streamBacklogBytes: 16_000_000,
  /** How long a message between objects waits for its acknowledgement before it is sent again. */
  resendMs: 5000,
  /** One attempt to deliver a message. */
  deliveryTimeoutMs: 60_000,
  /** Failures of a message's or a timer's handler before it is set aside for `covey doctor`. */
  handlerFailures: 4,
  /** How long a message that its receiver does not know waits for a deploy to finish. It is then set aside. */
  deployMs: 5 * 60_000,
  /** Messages in one batch between objects. */
  batchMessages: 100,
  /** The text of one batch between objects, unless it is a single message. */
  batchChars: 4_000_000,
  /** Calls in a chain between objects before the next one is left to an alarm. */
  callHops: 8,
  /** Text in one stored row; more is split over several. */
  rowChars: 400_000,
  /** Text that is stored in its record's row; more goes into rows of its own. */
  columnChars: 32_000,
  /** What each of an isolate's caches keeps: of tenants' configs and prompt files, and of MCP servers' tools. */
  cacheChars: 12_000_000,
} as const;
