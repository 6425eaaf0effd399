import type { IFileSystem } from "just-bash/browser";
import type { Host } from "../../../actor/host.ts";
import { untilAborted } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";

const PAUSE_AFTER_MS = 20;
/** A deployed Worker's clock stands still between pauses, so there only this count leads to one. */
const PAUSE_AFTER_OPERATIONS = 30;
const PACED = ["stat", "exists", "readFile", "readFileBuffer", "readFileBytes", "writeFile", "appendFile"] as const;

/** The shell never yields by itself. Pauses let in the other objects on this thread, a stop, and the timeout. */
export class Pacer {
  readonly #host: Host;
  readonly #controller: AbortController;
  #operations = 0;
  #steps = 0;
  #resumedAtMs: number;

  constructor(host: Host, controller: AbortController) {
    this.#host = host;
    this.#controller = controller;
    this.#resumedAtMs = host.now();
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
    await untilAborted(this.#controller.signal, promise).catch(cancel);
    this.#operations = 0;
    this.#steps = 0;
    this.#resumedAtMs = this.#host.now();
  }

  /** A program cannot be paused, only stopped. */
  stopIfHogging(): void {
    if (++this.#steps > limits.execBusySteps) this.#stop(`${limits.execBusySteps} steps`);
    else if (this.#host.now() - this.#resumedAtMs > limits.execBusyMs) this.#stop(`${limits.execBusyMs} ms`);
  }

  #stop(span: string): void {
    this.#controller.abort(`The command was stopped, since it computed for ${span} without a break.`);
  }

  async #pauseIfDue(): Promise<void> {
    const isDue =
      ++this.#operations >= PAUSE_AFTER_OPERATIONS || this.#host.now() - this.#resumedAtMs >= PAUSE_AFTER_MS;
    if (isDue) await this.sleep(1);
    this.#controller.signal.throwIfAborted();
  }
}
