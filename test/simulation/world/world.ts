import { Client, type Settings } from "./client.ts";
import { Clock, START_MS } from "./clock.ts";
import { type DurableObject, RESET } from "./durable-object.ts";
import { Faults } from "./faults.ts";
import { replaceGlobals } from "./globals.ts";
import { LOST, Network } from "./network.ts";
import { Provider } from "./provider.ts";
import { Random } from "./random.ts";
import { Servers } from "./servers.ts";

/** Far more than any simulation that comes to rest needs. */
const MOST_EVENTS = 60_000;
/** Warnings that mean a handler has thrown. */
const THROWN = ["message.failed", "timer.failed"];

export class Violation extends Error {}

/** The production objects on a simulated platform. There is one at a time; `using` ends it. */
export class World {
  readonly random: Random;
  readonly clock = new Clock();
  readonly faults = new Faults(this);
  readonly network = new Network(this);
  readonly provider = new Provider(this);
  readonly servers = new Servers(this);
  readonly tenants = new Map<string, Client>();
  readonly counts: Record<string, number> = {};
  readonly logs = [];
  onLog?: (line) => void;
  #violation: Violation | undefined;
  #tokens = 0;
  #print: ((line: string) => void) | undefined;
  #restoreGlobals = replaceGlobals(this);
  #onRejection = (error) => error === RESET || this.violate("errors", `Nothing caught: ${error?.stack}`);

  readonly seed: number;

  constructor(seed: number, print?: (line: string) => void) {
    this.seed = seed;
    this.random = new Random(seed);
    this.#print = print;
    process.on("unhandledRejection", this.#onRejection);
  }

  [Symbol.dispose](): void {
    for (const object of this.network.objects.values()) {
      object.evict();
      object.store.giveBack();
    }
    this.#restoreGlobals();
    process.off("unhandledRejection", this.#onRejection);
  }

  async addTenant(name: string, settings: Settings = {}): Promise<Client> {
    const client = new Client(this, name, settings);
    this.tenants.set(name, client);
    await this.finish(client.setUp());
    return client;
  }

  /** Lets time pass until `work` is done, and gives its result. */
  async finish<T>(work: Promise<T>): Promise<T> {
    let isDone = false;
    const stop = () => {
      isDone = true;
    };
    work.then(stop, stop);
    await this.#run(() => isDone);
    if (!isDone) throw new Violation("promise 9: A request waits, and nothing is left that could answer it.");
    return work;
  }

  pass(delayMs: number): Promise<void> {
    return this.finish(this.clock.sleep(delayMs));
  }

  async until(holds: () => boolean): Promise<void> {
    await this.#run(holds);
    if (!holds()) throw new Violation(`All came to rest before ${holds}`);
  }

  /** Lets time pass until no alarm, message or call is left. */
  rest(): Promise<void> {
    return this.#run(() => false);
  }

  /** Rests, and ends the faults, so that the checks can read every object. */
  async calm(): Promise<void> {
    await this.rest();
    this.faults.left = 0;
    for (const object of this.network.objects.values()) object.cutOffUntilMs = 0;
  }

  /** A word that occurs nowhere else, and so can be followed through prompts, transcripts and chats. */
  token(tenant: string, kind: string): string {
    return `${tenant}-${kind}-${++this.#tokens}x`;
  }

  violate(rule: string, message: string): void {
    this.trace("VIOLATION", message);
    this.#violation ??= new Violation(`${rule}: ${message}`);
  }

  assertSound(): void {
    if (this.#violation) throw this.#violation;
  }

  count(what: string, ...details: unknown[]): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.trace(what, ...details);
  }

  trace(...words: unknown[]): void {
    if (!this.#print) return;
    const text = words.map((word) => (typeof word === "string" ? word : JSON.stringify(word))).join(" ");
    const brief = text.replace(/(\w{4})\w{4}-\w{4}-\w{4}-\w{4}-\w{12}/g, "$1").replace(/v1\/(\w+)[.\w]*\//g, "$1/");
    this.#print(`${((this.clock.nowMs - START_MS) / 1000).toFixed(3).padStart(10)} ${brief.slice(0, 400)}`);
  }

  log(object: DurableObject, level: string, event: string, fields: object): void {
    const line = { ...fields, event, atMs: this.clock.nowMs };
    this.logs.push(line);
    this.count(`log: ${event}`, fields);
    const isInjected = [LOST.message, RESET.message, "answered 410", "thread could not be made"].some((cause) =>
      fields.error?.includes(cause),
    );
    if ((level === "error" || THROWN.includes(event)) && event !== "chat.undelivered" && !isInjected)
      this.violate("errors", `${object.name} logged ${JSON.stringify(line)}`);
    this.onLog?.(line);
  }

  async #run(isDone: () => boolean): Promise<void> {
    await this.clock.run(() => isDone() || this.#violation !== undefined || this.clock.events > MOST_EVENTS);
    if (this.clock.events > MOST_EVENTS) this.violate("promise 9", "It does not come to rest.");
    this.assertSound();
  }
}
