import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { limits } from "../../../limits/index.ts";
import { Mailbox } from "../mailbox.ts";
import type { Order, Signal } from "../wire.ts";
import type { RunnerConfig } from "./config.ts";
import { stayConnected } from "./connection.ts";
import { Copies } from "./files/copies.ts";
import { Job } from "./job.ts";
import { MachineWatch } from "./machine.ts";
import { answerDial, namesOf } from "./offers.ts";
import { isFinal, type Place, Service } from "./service.ts";
import { Slots } from "./slots.ts";

export interface RunnerOptions {
  name: string;
  /** Where it keeps its copies of workspaces. */
  folder: string;
  /** Folders that no command may see, even where they lie among the system's programs. */
  privateFolders: string[];
  config: RunnerConfig;
  place(): Place;
  log(line: string): void;
}

/** One process's service as a runner. */
export class Runner {
  /** Since when it has had no connection. */
  aloneSinceMs: number | undefined = Date.now();
  readonly #options: RunnerOptions;
  readonly #service: Service;
  readonly #copies: Copies;
  readonly #jobs = new Map<string, Job>();
  readonly #slots = new Slots(() => this.#config.settings.maxCommands);
  /** Aborts when nothing more can be said to the service. */
  readonly #over = new AbortController();
  readonly #mailbox: Mailbox;
  readonly #machine = new MachineWatch(() => this.#config.settings);
  #config: RunnerConfig;
  #reconnect = (): void => {};
  #unreported = 0;
  #isStopping = false;

  constructor(options: RunnerOptions) {
    this.#options = options;
    this.#config = options.config;
    this.#service = new Service(options.name, options.place);
    this.#copies = new Copies(options.folder);
    this.#mailbox = new Mailbox({
      exchange: (request) => this.#service.exchange({ ...request, machine: this.#machine.news() }, this.#over.signal),
      running: () => [...this.#jobs.keys()],
      obey: (order) => this.#obey(order),
    });
  }

  get isIdle(): boolean {
    return this.#jobs.size + this.#unreported === 0;
  }

  /** Commands that are running keep their settings. Programs are ended, and started again when next asked for. */
  async reconfigure(config: RunnerConfig): Promise<void> {
    const before = this.#config;
    this.#config = config;
    this.#reconnect();
    await closeOffers(before);
  }

  /** Serves until `stop` aborts. It throws when the service refuses it for good. Either way its commands end. */
  async run(stop: AbortSignal): Promise<void> {
    const { signal } = this.#over;
    const { name, log } = this.#options;
    const open = () => {
      const { settings, offers } = this.#config;
      const socket = this.#service.socket({
        sandbox: settings.sandbox ? "bubblewrap" : "none",
        offers: namesOf(offers).join(),
      });
      this.#reconnect = () => socket.terminate();
      return socket;
    };
    const connected = stayConnected(
      open,
      {
        opened: () => {
          this.aloneSinceMs = undefined;
          this.#machine.tellAgain();
          log(`The runner ${name} is connected to ${this.#options.place().url}.`);
          this.#hear({ type: "exchange" });
        },
        heard: (message) => this.#hear(message),
        lost: (reason) => {
          this.aloneSinceMs ??= Date.now();
          log(`There is no connection to the service (${reason}). Trying again.`);
        },
      },
      signal,
    ).catch((error) => this.#over.abort(error));
    this.#machine.watch(signal, () => this.#hear({ type: "exchange" }));
    if (!stop.aborted) await once(AbortSignal.any([stop, signal]), "abort");
    const failure: unknown = signal.reason;
    await this.#finish();
    await connected;
    if (isFinal(failure) && failure.status === 410) this.#copies.removeAll();
    if (failure) throw failure;
  }

  async #finish(): Promise<void> {
    this.#isStopping = true;
    const jobs = [...this.#jobs.values()];
    for (const job of jobs)
      job.stop({ reason: "failed", message: "The runner was shut down, which ended the command." });
    const ended = Promise.all(jobs.map((job) => job.ended));
    const reported = ended.then(() => (this.isIdle ? undefined : this.#mailbox.exchange())).catch(() => {});
    await Promise.race([reported, sleep(limits.closeMs, undefined, { ref: false })]);
    this.#over.abort();
    await Promise.all([ended, closeOffers(this.#config)]);
  }

  #hear(message: Signal): void {
    if (message.type === "exchange") this.#mailbox.exchange().catch((error) => this.#over.abort(error));
    if (message.type !== "dial") return;
    const socket = this.#service.socket({ dial: message.id });
    socket.on("error", (error) => this.#options.log(`${message.name} lost its connection: ${error.message}`));
    socket.on("open", () => void answerDial(this.#config.offers, message, socket));
  }

  #obey(order: Order): void {
    const { id } = order;
    if (order.type === "ask") return this.#jobs.get(id)?.ask(order.question);
    if (order.type === "stop" && order.removes) return this.#copies.remove(order.removes);
    if (order.type === "stop")
      return this.#jobs.get(id)?.stop({ reason: "stopped", message: "The command was stopped." });
    const job = new Job(order.command, {
      settings: this.#config.settings,
      privateFolders: [this.#options.folder, ...this.#options.privateFolders],
      slots: this.#slots,
      openCopy: (defer) => this.#copies.open(order.workspace, defer),
      remoteFiles: (signal) => this.#service.filesOf(id, AbortSignal.any([signal, this.#over.signal])),
      report: (report) => {
        if (report.ending) this.#jobs.delete(id);
        if (report.ending)
          this.#options.log(`Command ${id}: ${report.ending.message ?? `exit code ${report.ending.exitCode}`}`);
        this.#unreported++;
        void this.#mailbox
          .report({ ...report, id })
          .catch((error) => this.#over.abort(error))
          .finally(() => this.#unreported--);
      },
    });
    this.#jobs.set(id, job);
    if (this.#isStopping) job.stop({ reason: "failed", message: "The runner was shut down before the command began." });
  }
}

function closeOffers({ offers }: RunnerConfig): Promise<unknown> {
  return Promise.all([...offers.values()].map((listed) => listed.close()));
}
