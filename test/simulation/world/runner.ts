import { Mailbox } from "../../../src/extensions/runners/mailbox.ts";
import { exchange, greet, hubAddress } from "../../../src/extensions/runners/protocol.ts";
import type { Client } from "./client.ts";
import { never } from "./network.ts";
import type { World } from "./world.ts";

/** A runner with the production mailbox. Its commands print their own script, after the time that `takesMs` gives. */
export class Runner {
  /** Every command that it was ever told to start. */
  readonly started = [];
  /** The ids of the commands under way, each with what cancels its end. */
  running = new Map<string, () => void>();
  takesMs = (_command) => 1000;
  #world: World;
  #client: Client;
  #address;
  #instance: string | undefined;
  #mailbox: Mailbox;

  constructor(world: World, client: Client, name = "box") {
    this.#world = world;
    this.#client = client;
    this.#address = hubAddress(name);
  }

  /** Starts a new process. */
  async start(): Promise<void> {
    this.die();
    const instance = this.#world.random.uuid();
    this.#instance = instance;
    const ask = async (call, args) => {
      if (this.#instance !== instance) return never();
      const answer = await this.#client.ask(this.#address, call, { ...args, keyId: "key", instance }).catch((error) => {
        if (this.#instance === instance && error.status !== 410) throw error;
        return never();
      });
      return this.#instance === instance ? answer : never();
    };
    this.#mailbox = new Mailbox({
      exchange: (request) => ask(exchange, request),
      running: () => [...this.running.keys()],
      obey: (order) => this.#obey(order),
    });
    await ask(greet, { sandbox: "none", offers: [] });
    this.connect();
  }

  connect(): void {
    const mailbox = this.#mailbox;
    const send = () =>
      this.#world.faults.strikes("lost signal") || this.#world.clock.after(1, () => void mailbox.exchange());
    this.#client.objectAt(this.#address).sockets = [
      { readyState: WebSocket.OPEN, send, close: () => this.disconnect() },
    ];
    void mailbox.exchange();
  }

  disconnect(): void {
    this.#client.objectAt(this.#address).sockets = [];
  }

  die(): void {
    this.#instance = undefined;
    this.disconnect();
    for (const cancel of this.running.values()) cancel();
    this.running.clear();
  }

  #obey({ id, type, command, question }): void {
    const report = (news) => void this.#mailbox.report({ id, stdout: "", stderr: "", notes: [], ...news });
    const end = (ending, stdout = "") => {
      this.running.get(id)();
      this.running.delete(id);
      report({ ending, stdout });
    };
    if (type === "start") {
      this.started.push(command);
      const finish = () => end({ reason: "exited", exitCode: 0 }, `ran ${command.script}`);
      this.running.set(id, this.#world.clock.after(this.takesMs(command), finish));
    } else if (this.running.has(id)) {
      if (type === "stop") end({ reason: "stopped", message: "Stopped." });
      else this.#world.clock.after(question.waitMs, () => this.running.has(id) && report({ answers: question.number }));
    }
  }
}
