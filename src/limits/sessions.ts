export const sessionsLimits = {
  /** Rows that `sessions_list` gives. */
  listedSessions: 100,
  /** Messages that `sessions_list` gives for each row. */
  listedMessages: 20,
  /** Messages that `sessions_history` gives. */
  historyRows: 200,
  /** One block of text in `sessions_history`. */
  historyBlockChars: 4000,
  /** One message in `sessions_history`, as JSON. */
  historyRowBytes: 32_000,
  /** All that `sessions_history` gives, as JSON. */
  historyBytes: 80_000,
  /** How long `sessions_send` waits for a reply. */
  sendWaitMs: 600_000,
  /** How long `subagents` waits for a task. */
  taskWaitMs: 60_000,
  /** The `taskIds` of one wait by `subagents`. */
  awaitedTasks: 32,
  /** How long a chat command waits for a child, and `sessions_send` for word that a note or a steer was taken. */
  commandWaitMs: 30_000,
  /** Replies without text in one run, where an answer is owed, before the model counts as failed. */
  emptyReplies: 3,
  /** Replies that reach the output limit inside a tool call before the model counts as failed. */
  cutOffCalls: 3,
  /** How old the time in a prompt may be before it is given again, after a step's tool results. */
  promptTimeAgeMs: 300_000,
  /** The attachments of one message or task. */
  attachments: 50,
  /** The name of an attachment or an upload. */
  fileNameChars: 255,
  /** The text of a message's attachments, with its images and PDFs as base64. */
  attachedChars: 16_000_000,
  /** The text of a message's attachments, as the model first sees it; `read_more` gives the rest. */
  shownTextChars: 200_000,
  /** The pages of a message's PDFs that go to a model as they are; further PDFs go as text. */
  nativePdfPages: 100,
} as const;
