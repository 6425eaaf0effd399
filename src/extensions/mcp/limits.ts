export const mcpLimits = {
  /** Tools that are taken from one MCP server. */
  mcpTools: 256,
  /** One response of an MCP server. */
  mcpResponseBytes: 16 * 1024 * 1024,
  /** Processes of MCP servers that one runner has at once. Each session has its own. */
  mcpProcesses: 64,
  /** How long a session keeps an unused connection to an MCP server. */
  mcpIdleMs: 60_000,
  /** How long an MCP server's list of tools is kept. */
  mcpListMs: 300_000,
  /** The least time for which an MCP server that did not answer is left alone. */
  mcpRetryMs: 3000,
} as const;
