export const memoryLimits = {
  /** A query of `memory_search` or `sessions_search`. */
  memoryQueryChars: 2000,
  /** The results of one `memory_search` or `sessions_search`. */
  memoryResults: 25,
  /** The part of one note that is searched. `memory_get` reads all of it. */
  noteBytes: 256 * 1024,
  /** The notes that one search adds to the index. The next search goes on with the rest. */
  indexedBytes: 6 * 1024 * 1024,
  /** The passages that one search sends to be embedded. The next search goes on with the rest. */
  embeddedPassages: 2048,
  /** The answer of an embedding provider. */
  embeddingResponseBytes: 16 * 1024 * 1024,
  /** The most recently updated sessions that one `sessions_search` looks into. */
  searchedSessions: 200,
} as const;
