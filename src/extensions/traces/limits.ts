export const tracesLimits = {
  /** Each text in a span; a longer one is cut. */
  spanTextChars: 8000,
  /** How long spans are sent again to a collector that does not take them. */
  spanRetryMs: 600_000,
} as const;
