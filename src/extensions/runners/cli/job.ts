import { once } from "node:events";
import { constants } from "node:os";
import { PassThrough, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../refusal.ts";
import { runnerLimits } from "../limits.ts";
import { withoutMiddle } from "../output.ts";
import type { Command, Ending, Question, Report } from "../wire.ts";
import { type Defer, withCleanUp } from "./clean-up.ts";
import type { OwnerSettings } from "./config.ts";
import type { Copy } from "./files/copy.ts";
import { launch } from "./sandbox/launch.ts";
import { killTree, watchTree } from "./sandbox/process-tree.ts";
import type { RemoteFiles } from "./service.ts";
import type { Slots } from "./slots.ts";

const NOTES = 10;
const NOTE_CHARS = 2000;
/** Without a sandbox, a process that has left the tree can hold the output open for ever. */
const LAST_OUTPUT_MS = 1000;

interface Surroundings {
  settings: OwnerSettings;
  privateFolders: string[];
  slots: Slots;
  openCopy(defer: Defer): Copy;
  remoteFiles(signal: AbortSignal): RemoteFiles;
  report(report: Omit<Report, "id">): void;
}

/** One command, from its order to its last report. */
export class Job {
  readonly ended: Promise<void>;
  readonly #around: Surroundings;
  /** Its reason is the `Ending`. */
  readonly #stopped = new AbortController();
  readonly #exited = new AbortController();
  readonly #input = new PassThrough();
  readonly #notes = new Set<string>();
  #output = { stdout: "", stderr: "" };
  #printedBytes = 0;
  /** Set while the command runs. */
  #copy: Copy | undefined;

  constructor(command: Command, around: Surroundings) {
    this.#around = around;
    const timeoutMs = Math.min(command.timeoutMs, around.settings.maxSeconds * 1000);
    const message = `The command ran out of its time, ${timeoutMs / 1000} s, and was ended.`;
    const timer = setTimeout(() => this.stop({ reason: "timeout", message }), timeoutMs);
    this.ended = withCleanUp((defer) => this.#run(command, defer))
      .catch((error) => this.#notRun(error))
      .then((ending) => {
        clearTimeout(timer);
        this.#exited.abort();
        this.#report({ ending });
      });
  }

  stop(ending: Ending): void {
    this.#stopped.abort(ending);
  }

  ask({ number, waitMs, input, eof }: Question): void {
    if (input) this.#input.write(input);
    if (eof) this.#input.end();
    const answer = async (): Promise<void> => {
      // The command first gets the files that the session has written since.
      if (number > 1) await this.#sync();
      await sleep(waitMs, undefined, { signal: this.#exited.signal });
      await this.#sync();
      if (!this.#exited.signal.aborted) this.#report({ answers: number });
    };
    // The report of its end answers every question.
    answer().catch(() => {});
  }

  async #run(command: Command, defer: Defer): Promise<Ending> {
    const { settings, privateFolders, slots, openCopy, remoteFiles } = this.#around;
    const { signal } = this.#stopped;
    defer(await slots.take(signal));
    const copy = openCopy(defer);
    await copy.sync(remoteFiles(signal), this.#note);
    const { child, pid, stdout, stderr } = await launch(command, {
      copy,
      settings,
      privateFolders,
      signal,
      note: this.#note,
      defer,
    });
    this.#copy = copy;
    const closed = Promise.all([this.#collect("stdout", stdout), this.#collect("stderr", stderr)]);
    if (child.stdin) this.#input.pipe(child.stdin.on("error", () => {}));
    const exited = once(child, "exit") as Promise<[number | null, NodeJS.Signals]>;
    const kill = (): void => killTree(pid, true);
    signal.addEventListener("abort", kill);
    if (signal.aborted) kill();
    const watching = watchTree(pid, settings, (message) => this.stop({ reason: "failed", message }));
    const [code, killedBy] = await exited;
    const ending: Ending = signal.reason ?? { reason: "exited", exitCode: code ?? 128 + constants.signals[killedBy] };
    signal.removeEventListener("abort", kill);
    clearInterval(watching);
    killTree(pid, false);
    this.#exited.abort();
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    await this.#sync();
    return ending;
  }

  #notRun(error: unknown): Ending {
    const { reason = "failed", message = messageOf(error) } = this.#stopped.signal.reason ?? {};
    const cause =
      reason === "timeout" ? "Its time ran out while it waited for a free place, or for its files." : message;
    return { reason, message: `The command was not run. ${cause}`.slice(0, NOTE_CHARS) };
  }

  /** What a stopped command has written is kept too, so this heeds no stop. */
  async #sync(): Promise<void> {
    await this.#copy?.sync(this.#around.remoteFiles(new AbortController().signal), this.#note).catch((error) => {
      this.#note(`Its files are still only on the runner, and the next command will send them: ${messageOf(error)}`);
    });
  }

  #collect(name: "stdout" | "stderr", stream: Readable): Promise<unknown> {
    stream.setEncoding("utf8").on("data", (text: string) => {
      const all = this.#output[name] + text;
      this.#output[name] = all.length > 4 * runnerLimits.runnerOutputChars ? withoutMiddle(all) : all;
      this.#printedBytes += Buffer.byteLength(text);
      if (this.#printedBytes <= runnerLimits.runnerPrintedBytes) return;
      this.stop({
        reason: "failed",
        message: `The command printed over ${runnerLimits.runnerPrintedBytes} bytes, and was ended.`,
      });
    });
    return once(stream, "close").catch(() => {});
  }

  readonly #note = (note: string): void => {
    // The one that is too many tells the report that there were more.
    if (this.#notes.size <= NOTES) this.#notes.add(note.slice(0, NOTE_CHARS).toWellFormed());
  };

  #report(news: Pick<Report, "answers" | "ending">): void {
    const { stdout, stderr } = this.#output;
    const notes = [...this.#notes].map((note, index) => (index < NOTES ? note : "There were more such notes."));
    this.#output = { stdout: "", stderr: "" };
    this.#notes.clear();
    this.#around.report({ ...news, stdout: withoutMiddle(stdout), stderr: withoutMiddle(stderr), notes });
  }
}
