import type { Host } from "./host.ts";

/** The most that `setTimeout` can hold. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Doubles with each attempt from 1. Half of it is jitter, so that some pause is certain. */
export function backoffMs(host: Pick<Host, "random">, attempt: number, baseMs: number, maxMs = 600_000): number {
  return Math.round(Math.min(maxMs, baseMs * 2 ** (attempt - 1)) * (0.5 + host.random() / 2));
}

export function sleep(host: Pick<Host, "after">, delayMs: number): Promise<void> {
  return new Promise((resolve) => host.after(delayMs, resolve));
}

/** Rejects after `timeoutMs`, whether or not `work` heeds the signal. */
export function withTimeout<T>(
  host: Pick<Host, "after">,
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  return new Promise<T>((resolve, reject) => {
    const started = work(controller.signal);
    const cancel = host.after(Math.min(timeoutMs, MAX_DELAY_MS), () => {
      const error = new Error(`No answer in ${timeoutMs} ms`);
      controller.abort(error);
      reject(error);
    });
    started.finally(cancel).then(resolve, reject);
  });
}

/** Rejects when the signal aborts, whether or not `work` heeds it. */
export function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}
