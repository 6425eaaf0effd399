import { limits } from "../limits/index.ts";

/**
 * How many calls between objects led to an object's latest event. Cloudflare counts whatever the object does next as
 * part of that event, and cuts a chain at about 16 calls. An alarm starts a new one.
 */
export class Chain {
  hops = 0;
  readonly #wantAlarm: () => void;
  readonly #waiting: (() => void)[] = [];

  constructor(wantAlarm: () => void) {
    this.#wantAlarm = wantAlarm;
  }

  /** Whether work that calls further must be left to the alarm. */
  get isLong(): boolean {
    return this.hops >= limits.callHops;
  }

  get isAwaited(): boolean {
    return this.#waiting.length > 0;
  }

  /** Resolves with the next alarm, which is set for now. */
  restarted(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.#wantAlarm();
    });
  }

  restart(): void {
    this.hops = 0;
    for (const resume of this.#waiting.splice(0)) resume();
  }
}
