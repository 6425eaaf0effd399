import type { Host } from "../actor/host.ts";
import { withTimeout } from "../actor/time.ts";

/** Runs `work` under a signal that aborts when the call's does, or when the time is up. */
export function withDeadline<T>(
  host: Host,
  signal: AbortSignal,
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withTimeout(host, Math.ceil(timeoutMs), (timedOut) => work(AbortSignal.any([signal, timedOut])));
}
