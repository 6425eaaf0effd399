export const httpToolLimits = {
  /** Tools under `tools.http`. */
  httpTools: 100,
  /** An HTTP tool's result, whether it is answered at once or posted later. */
  httpToolResultBytes: 2 * 1024 * 1024,
  /** Requests for one call of a `repeatable` HTTP tool whose server fails. */
  httpToolAttempts: 3,
  /** The longest `timeoutSeconds` of an HTTP tool. */
  httpToolTimeoutMs: 600_000,
  /** The longest `deadlineSeconds` of an HTTP tool. */
  httpToolDeadlineMs: 30 * 86_400_000,
} as const;
