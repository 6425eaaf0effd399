export const mcpServerLimits = {
  /** The longest that one call of `/mcp` waits for runs. */
  mcpWaitMs: 600_000,
  /** The runs that one call of `/mcp` waits for. */
  mcpWaitRuns: 50,
  /** What one call of `/mcp` gives of a run's result. `offset` reads on. */
  mcpResultChars: 20_000,
} as const;
