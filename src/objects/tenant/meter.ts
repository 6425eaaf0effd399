const MINUTE_MS = 60_000;

/** A leaky bucket that holds one minute's worth of requests. */
export class Meter {
  #level = 0;
  #atMs = 0;

  /** Counts one request and gives 0, or gives how long to wait for room. */
  take(perMinute: number, nowMs: number): number {
    const excess = this.add(0, perMinute, nowMs) + 1 - perMinute;
    if (excess > 0) return (excess * MINUTE_MS) / perMinute;
    this.#level++;
    return 0;
  }

  /** Gives the new level. */
  add(requests: number, perMinute: number, nowMs: number): number {
    const drained = (Math.max(0, nowMs - this.#atMs) * perMinute) / MINUTE_MS;
    this.#level = Math.min(perMinute, Math.max(0, this.#level - drained) + requests);
    this.#atMs = nowMs;
    return this.#level;
  }

  raiseTo(level: number, perMinute: number, nowMs: number): void {
    this.#level = Math.max(this.add(0, perMinute, nowMs), level);
  }
}
