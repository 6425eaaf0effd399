export const toolsLimits = {
  /** One file in a workspace. */
  fileBytes: 16 * 1024 * 1024,
  /** All files of one workspace. */
  workspaceBytes: 1024 * 1024 * 1024,
  /** Files and folders in one workspace. */
  workspaceEntries: 20_000,
  /** A path in a workspace. */
  pathChars: 1024,
  /** Folders that a path may pass through. */
  pathDepth: 64,
  /** Lines that one `read` gives; `offset` gives the next. */
  readLines: 2000,
  /** An image that `read` or a screenshot shows to the model. */
  imageBytes: 3_750_000,
  /** Replacements in one `edit`, and hunks in one `apply_patch`. */
  editsPerCall: 1000,
  /** The script of one `exec`. */
  execScriptChars: 1_000_000,
  /** The time of one `exec`. */
  execSeconds: 120,
  /** Commands that one `exec` may run. Each round of a loop counts as one more. */
  execCommands: 40_000,
  /** Lines or steps that one program, such as `awk`, `grep` or `jq`, may work through. */
  execSteps: 250_000,
  /** Under `covey dev`, how long one program in `exec` may compute without touching a file. */
  execBusyMs: 3000,
  /** The same in steps of its interpreter, which holds in a deployment too. */
  execBusySteps: 5_000_000,
  /** Commands that run at once in one workspace. */
  execsAtOnce: 64,
  /** What one `exec` may print, and hold in a pipe or a variable. */
  execOutputBytes: 8 * 1024 * 1024,
  /** A URL that a model gives `web_fetch` or `browser`. */
  urlChars: 16_000,
  /** The text that `web_fetch` keeps of a page, unless the config says otherwise. */
  pageChars: 200_000,
  /** The wait for a browser or an MCP server to confirm that a connection is closed. */
  closeMs: 5000,
  /** The tools' schemas in a model call, before the model asks about any; further tools are brief or only named. */
  toolSchemaBytes: 6990,
  /** A model whose context is no larger is shown only the main parameters of some tools. */
  smallContextTokens: 16_384,
  /** Tools that stay declared in full after `tool_help`; the earliest then go back to their short form. */
  describedTools: 32,
} as const;
