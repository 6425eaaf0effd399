export const webLimits = {
  /** A query of `web_search`. */
  searchQueryChars: 2000,
  /** The answer of a search provider. */
  searchResponseBytes: 2_000_000,
} as const;
