/** Takes something to be undone when the work is over, however it ends. */
export type Defer = (cleanUp: () => unknown) => void;

/** What is deferred last is undone first. */
export async function withCleanUp<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const deferred: (() => unknown)[] = [];
  try {
    return await work((cleanUp) => deferred.unshift(cleanUp));
  } finally {
    for (const cleanUp of deferred) cleanUp();
  }
}
