export const acpLimits = {
  /** One ACP message, in either direction. */
  harnessMessageBytes: 16 * 1024 * 1024,
  /** What a harness may say without a tool call in between. */
  harnessTextChars: 1_000_000,
  /** The time for an ACP backend to accept a connection, and to answer a ping. */
  harnessAnswerMs: 20_000,
  /** The time for a harness to start and to open its session. */
  harnessStartMs: 120_000,
  /** Attempts to reach an ACP backend for a new session. */
  harnessConnects: 3,
  /** Attempts in a row to get back to a harness's session, over one to two minutes. */
  harnessReconnects: 8,
  /** The pause before a full bridge is asked again. */
  harnessBusyMs: 3000,
  /** How long a steer waits for a harness's tool calls to finish before it interrupts them. */
  harnessSteerMs: 10_000,
  /** The time for a harness to heed a cancel, and then again to exit, before it is killed. */
  harnessGraceMs: 3000,
  /** The first pause between progress reports of a harness. It doubles with each report. */
  harnessProgressMs: 500,
  /** The longest pause between progress reports of a harness. */
  harnessProgressMostMs: 60_000,
  /** One progress report to a requester. A longer one keeps its end. */
  harnessProgressChars: 1500,
} as const;
