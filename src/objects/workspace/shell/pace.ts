import type { IFileSystem } from "just-bash/browser";
import type { Host } from "../../../actor/host.ts";
import { untilAborted } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";
import { Unsupported } from "./programs/errors.ts";

const PAUSE_AFTER_OPERATIONS = 30;
const PAUSE_AFTER_STEPS = 50_000;
const PACED = ["stat", "exists", "readFile", "readFileBuffer", "readFileBytes", "writeFile", "appendFile"] as const;

/**
 * For a shell that shares the sessions' thread. Pauses let in the other objects, a stop, and the timeout. It counts
 * steps, since a deployed Worker's clock stands still between pauses.
 */
export class Pacer {
  readonly #host: Pick<Host, "after">;
  readonly #signal: AbortSignal;
  #operations = 0;
  #steps = 0;

  constructor(host: Pick<Host, "after">, signal: AbortSignal) {
    this.#host = host;
    this.#signal = signal;
  }

  /** The shell asks the file system before it starts any program, so that is where it can be paused. */
  pace(fs: IFileSystem): IFileSystem {
    const methods = PACED.map((name) => {
      const method = fs[name]?.bind(fs) as (...args: unknown[]) => Promise<unknown>;
      return [name, (...args: unknown[]) => this.#pauseIfDue().then(() => method(...args))];
    });
    return Object.assign(fs, Object.fromEntries(methods));
  }

  /** Ends early, without an error, when the command is stopped. */
  async sleep(delayMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.#host.after(Math.min(delayMs, limits.execSeconds * 1000), resolve);
    await untilAborted(this.#signal, promise).catch(cancel);
    this.#operations = 0;
    this.#steps = 0;
  }

  /** A program cannot be paused, only stopped. */
  step(steps: number): void {
    this.#steps += steps;
    if (this.#steps > limits.execBusySteps)
      throw new Unsupported(`computing for over ${limits.execBusySteps} steps without a break`);
  }

  async #pauseIfDue(): Promise<void> {
    if (++this.#operations >= PAUSE_AFTER_OPERATIONS || this.#steps >= PAUSE_AFTER_STEPS) await this.sleep(1);
    this.#signal.throwIfAborted();
  }
}
