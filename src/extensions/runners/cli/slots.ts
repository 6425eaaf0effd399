import { EventEmitter, once } from "node:events";

/** Lets a number of commands run at once. The others wait in the order in which they came. */
export class Slots {
  readonly #most: () => number;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #taken = 0;

  constructor(most: () => number) {
    this.#most = most;
  }

  /** The result gives the slot back. */
  async take(signal: AbortSignal): Promise<() => void> {
    while (this.#taken >= this.#most()) await once(this.#events, "free", { signal });
    this.#taken++;
    return () => {
      this.#taken--;
      this.#events.emit("free");
    };
  }
}
