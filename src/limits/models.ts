export const modelsLimits = {
  /** Redirects that one outgoing request follows. */
  redirects: 10,
  /** How long a model's provider may send nothing before the call is dropped, unless it has its own `timeoutSeconds`. */
  modelSilenceMs: 300_000,
  /** Characters in one reply of a model: text, thinking and tool calls together. */
  modelReplyChars: 2_000_000,
  /** Bytes that a provider may send without adding anything to its reply. */
  modelEventBytes: 8_000_000,
  /** Bytes that are read of a provider's error response. */
  modelErrorBytes: 64_000,
  /** Characters that are kept of a provider's reason for an error. */
  modelErrorChars: 1_000,
  /** The longest `retry-after` of a provider that is believed; a longer one counts as this. */
  believedRetryAfterMs: 3_600_000,
  /** How long `covey doctor --live` waits for one model. */
  liveCheckMs: 120_000,
  /** The most output that `covey doctor --live` asks of one model, thinking included. */
  liveCheckTokens: 2_048,
  /** Parts that the demo model splits a request into. What is left over joins the last part. */
  demoParts: 20,
} as const;
