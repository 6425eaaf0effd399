import { runnerLimits } from "../../../src/extensions/runners/limits.ts";
import { Mailbox } from "../../../src/extensions/runners/mailbox.ts";
import { exchange, greet, hubAddress, readStatus } from "../../../src/extensions/runners/protocol.ts";
import { CLOSED, type Command, type Ending } from "../../../src/extensions/runners/wire.ts";
import type { Client } from "./client.ts";
import { SECOND } from "./clock.ts";
import { never } from "./network.ts";
import type { World } from "./world.ts";

/** The runner's own record of a command that it was told to start. */
export interface Job {
  id: string;
  command: Command;
  startedAtMs: number;
  endedAtMs?: number;
  /** `died` if the runner's process did. */
  reason?: Ending["reason"] | "died";
}

/**
 * A runner with the production mailbox. A command prints `began <script>` at once, and `ran <script>` after the time
 * that `takesMs` gives.
 */
export class Runner {
  readonly ledger: Job[] = [];
  takesMs = (_command: Command) => 1000;
  #running = new Map<string, { job: Job; unsent: string; cancel: () => void }>();
  #world: World;
  #client: Client;
  #address;
  #instance: string | undefined;
  #mailbox: Mailbox;
  /** Until then it has no network. */
  #offlineUntilMs = 0;

  constructor(world: World, client: Client, name = "box") {
    this.#world = world;
    this.#client = client;
    this.#address = hubAddress(name);
  }

  /** Starts a new process. */
  start(): Promise<void> {
    this.#die();
    const instance = this.#world.random.uuid();
    this.#instance = instance;
    this.#mailbox = new Mailbox({
      exchange: (request) => this.#ask(instance, exchange, request),
      running: () => [...this.#running.keys()],
      obey: (order) => this.#obey(order),
    });
    return this.#connect(instance);
  }

  /** Its process dies with its commands, and another starts later. */
  restart(afterMs: number): void {
    const { clock, faults } = this.#world;
    this.#world.count("runner: restarts", afterMs);
    faults.disturb(afterMs);
    this.#die();
    clock.after(afterMs, () => this.#instance ?? this.start());
  }

  /** Its commands go on without a network. If the loss is silent, the service still holds the socket. */
  disconnect(forMs: number, isSilent = false): void {
    const { clock, faults } = this.#world;
    const instance = this.#instance;
    this.#world.count("runner: disconnects", forMs);
    faults.disturb(forMs);
    this.#offlineUntilMs = Math.max(this.#offlineUntilMs, clock.nowMs + forMs);
    if (!isSilent) this.#hub.sockets = [];
    if (instance) clock.after(forMs, () => this.#connect(instance));
  }

  /** What the service says of it. */
  status() {
    return this.#client.ask(this.#address, readStatus, undefined);
  }

  get #hub() {
    return this.#client.objectAt(this.#address);
  }

  async #online(): Promise<void> {
    const { clock } = this.#world;
    while (this.#offlineUntilMs > clock.nowMs) await clock.sleep(this.#offlineUntilMs - clock.nowMs);
  }

  /** A process that is over sends and hears nothing. */
  async #ask(instance: string, call, args) {
    await this.#online();
    if (this.#instance !== instance) return never();
    try {
      const answer = await this.#client.ask(this.#address, call, { ...args, keyId: "key", instance });
      await this.#online();
      if (this.#instance === instance) return answer;
    } catch (error) {
      if (!["replaced", "gone"].includes(error.type)) throw error;
      if (this.#instance === instance) this.#refused(error.type === "gone" ? CLOSED.deleted : CLOSED.replaced);
    }
    return never();
  }

  /** The late greeting of a dead process can replace the live one, which its owner then starts again. */
  #refused(code: number): void {
    if (code === CLOSED.replaced) this.restart(SECOND);
    else this.#die();
  }

  async #connect(instance: string): Promise<void> {
    const { clock, faults } = this.#world;
    await this.#ask(instance, greet, { sandbox: "none", offers: [] });
    const mailbox = this.#mailbox;
    const send = () => {
      if (this.#offlineUntilMs > clock.nowMs) return;
      // A socket that loses a frame is broken, which the runner finds out by its pings.
      if (faults.strikes("lost signal")) this.disconnect(2 * runnerLimits.runnerPingMs, true);
      else clock.after(1, () => void mailbox.exchange());
    };
    const close = (code) => {
      this.#hub.sockets = [];
      clock.after(1, () => this.#instance === instance && this.#refused(code));
    };
    this.#hub.sockets = [{ readyState: WebSocket.OPEN, send, close }];
    void mailbox.exchange();
  }

  #die(): void {
    this.#instance = undefined;
    this.#hub.sockets = [];
    for (const id of this.#running.keys()) this.#close(id, "died");
  }

  #close(id: string, reason: Job["reason"]): void {
    const { job, cancel } = this.#running.get(id);
    cancel();
    this.#running.delete(id);
    Object.assign(job, { reason, endedAtMs: this.#world.clock.nowMs });
    this.#world.count(`runner's command: ${reason}`, job.command.script);
  }

  #report(id: string, news: { answers?: number; ending?: Ending }, printed = ""): void {
    const running = this.#running.get(id);
    if (!running) return;
    const stdout = running.unsent + printed;
    running.unsent = "";
    if (news.ending) this.#close(id, news.ending.reason);
    void this.#mailbox.report({ id, stdout, stderr: "", notes: [], ...news });
  }

  #run(id: string, command: Command): void {
    const { clock, servers } = this.#world;
    const { script, timeoutMs } = command;
    const job = { id, command, startedAtMs: clock.nowMs };
    this.ledger.push(job);
    servers.takeEffect(script);
    const takesMs = this.takesMs(command);
    const cancel = clock.after(Math.min(takesMs, timeoutMs), () =>
      takesMs > timeoutMs
        ? this.#report(id, { ending: { reason: "timeout", message: "The command ran out of its time." } })
        : this.#report(id, { ending: { reason: "exited", exitCode: 0 } }, `ran ${script}\n`),
    );
    this.#running.set(id, { job, unsent: `began ${script}\n`, cancel });
  }

  #obey({ id, type, command, question }): void {
    if (type === "start") this.#run(id, command);
    else if (type === "stop") this.#report(id, { ending: { reason: "stopped", message: "The command was stopped." } });
    else this.#world.clock.after(question.waitMs, () => this.#report(id, { answers: question.number }));
  }
}
