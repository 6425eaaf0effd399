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
  /** The files that one `apply_patch` changes, together. */
  patchedBytes: 32 * 1024 * 1024,
  /** Where jobs run among the sessions, a file's size times the changes that one call makes to it. */
  editSearchBytes: 200_000_000,
  /** The script of one `exec`. */
  execScriptChars: 1_000_000,
  /** The time of one `exec`. */
  execSeconds: 120,
  /** Commands that one `exec` may run. Each round of a loop counts as one more. */
  execCommands: 40_000,
  /** Rounds of one loop and items of one array in `exec`. Where jobs run among the sessions, also the lines or values that one program may hold. */
  execSteps: 250_000,
  /** Where jobs run among the sessions, the steps that one program in `exec` may take without touching a file. */
  execBusySteps: 5_000_000,
  /** The time to extract a page's text, or to make a large edit. */
  jobMs: 60_000,
  /** The memory of a process that does jobs. */
  jobMemoryBytes: 768 * 1024 * 1024,
  /** Processes that do jobs at once. Further jobs wait, and their time does not run meanwhile. */
  jobsAtOnce: 24,
  /** Processes that do one tenant's jobs at once. */
  tenantJobsAtOnce: 8,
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
