export const webLimits = {
  /** A query of `web_search`. */
  searchQueryChars: 2000,
  /** Lists inside lists that `web_fetch` keeps; the text of deeper ones is run together. */
  pageDepth: 16,
  /** The answer of a search provider. */
  searchResponseBytes: 2_000_000,
} as const;
