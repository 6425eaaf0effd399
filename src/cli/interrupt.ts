/** The exit code of a command that was stopped before it was done. */
export const INTERRUPTED = 130;

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Aborts on Ctrl-C or a request to end, and leaves the exit to the caller. It takes over from earlier handlers. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ENDING_SIGNALS) process.removeAllListeners(name).on(name, () => controller.abort());
  return controller.signal;
}

/** Left to itself, Node ends on a signal without running its `exit` listeners. */
export function cleanUpAtExit(cleanUp: () => void): void {
  process.once("exit", cleanUp);
  for (const name of ENDING_SIGNALS) process.on(name, () => process.exit(INTERRUPTED));
}
