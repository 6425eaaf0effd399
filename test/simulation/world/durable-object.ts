import type { Actor } from "../../../src/actor/actor.ts";
import { kindOf, objectName, type Target, tenantName } from "../../../src/actor/address.ts";
import type { Host } from "../../../src/actor/host.ts";
import { assemble } from "../../../src/assemble.ts";
import { defaultExtensions } from "../../../src/extensions/defaults.ts";
import { MINUTE, SECOND } from "./clock.ts";
import { Store } from "./store.ts";
import type { World } from "./world.ts";

export const RESET = Object.assign(new Error("The object was reset."), { retryable: true });
const ENV = { COVEY_ADMIN_KEY: "admin-key", COVEY_MASTER_KEY: "master-key" };
/** Odd seeds have the extensions in the opposite order, since no hook may depend on theirs. */
const ACTORS = [defaultExtensions, defaultExtensions.toReversed()].map((extensions) => assemble(extensions).actors);

/** From loading to a crash. The code of a life that is over may run on, but reaches nothing. */
export interface Life {
  actor?: Actor;
  isOver: boolean;
  /** What must hear of its end: callers, and connections that it holds. */
  mourners: Set<() => void>;
}

/** What the platform keeps of an object: its store and its alarm. */
export class DurableObject {
  readonly name: string;
  readonly target: Target;
  readonly kind: string;
  readonly store: Store;
  /** Until then nothing reaches it, and it reaches no other object. */
  cutOffUntilMs = 0;
  /** Accepted WebSockets, which outlast an eviction. */
  sockets = [];
  #downUntilMs = 0;
  #world: World;
  #life: Life | undefined;
  #cancelAlarm: (() => void) | undefined;
  #alarmAtMs = 0;
  #rangForMs = 0;

  constructor(world: World, target: Target) {
    this.#world = world;
    this.name = objectName(target);
    this.target = { tenant: target.tenant, address: target.address };
    this.kind = kindOf(target.address);
    this.store = Store.take(this.kind);
  }

  get tenant(): string {
    return tenantName(this.target.tenant);
  }

  /** Loads the object unless it is in memory. */
  wake(): Life {
    if (this.#life) return this.#life;
    const life: Life = { isOver: false, mourners: new Set() };
    this.#load(life);
    this.#life = life;
    return life;
  }

  #load(life: Life): Actor {
    const model = (request, context) => this.#world.provider.call(this, life, request, context);
    life.actor = ACTORS[this.#world.seed % 2][this.kind](this.#hostFor(life), model);
    return life.actor;
  }

  get actor(): Actor | undefined {
    return this.#life?.actor;
  }

  /** Drops all that it holds in memory. */
  evict(): void {
    const life = this.#life;
    if (!life) return;
    this.#life = undefined;
    // An alarm whose handler is cut off stays stored and is retried, so the next life may set it for the same time.
    this.#rangForMs = 0;
    life.isOver = true;
    for (const mourn of life.mourners) mourn();
  }

  crash(downMs = 0): void {
    this.#world.trace("crash", this.name, downMs);
    this.#world.faults.disturb(downMs);
    this.#downUntilMs = Math.max(this.#downUntilMs, this.#world.clock.nowMs + downMs);
    this.cutOffUntilMs = Math.max(this.cutOffUntilMs, this.#downUntilMs);
    this.evict();
  }

  cutOff(forMs: number): void {
    this.#world.faults.disturb(forMs);
    this.cutOffUntilMs = Math.max(this.cutOffUntilMs, this.#world.clock.nowMs + forMs);
  }

  #setAlarm(atMs: number | null): void {
    this.#cancelAlarm?.();
    this.#cancelAlarm = undefined;
    // In workerd, an alarm that is set for the very time of the one that rang is stored, and never rings.
    if (atMs === null || atMs === this.#rangForMs) return;
    this.#alarmAtMs = atMs;
    const { clock, random } = this.#world;
    this.#cancelAlarm = clock.after(atMs - clock.nowMs + random.int(0, 3), () => this.#ring());
  }

  #ring(): void {
    const { clock, faults, random } = this.#world;
    if (this.#downUntilMs > clock.nowMs) return this.#setAlarm(this.#downUntilMs);
    if (faults.strikes("late alarm", this.name)) {
      const lateMs = random.spread(SECOND, MINUTE);
      faults.disturb(lateMs);
      this.#cancelAlarm = clock.after(lateMs, () => this.#fire());
    } else this.#fire();
  }

  #fire(): void {
    this.#cancelAlarm = undefined;
    this.#world.trace("alarm", this.name);
    this.#rangForMs = this.#alarmAtMs;
    const life = this.wake();
    const retry = () => this.#cancelAlarm ?? this.#setAlarm(this.#world.clock.nowMs + 2 * SECOND);
    life.mourners.add(retry);
    Promise.try(() => life.actor.alarm({ scheduledTime: this.#rangForMs, isRetry: false })).then(
      () => life.mourners.delete(retry),
      (error) => life.isOver || this.#world.violate("errors", `The alarm of ${this.name} threw: ${error.stack}`),
    );
  }

  #hostFor(life: Life): Host {
    const world = this.#world;
    const { clock, random, faults } = world;
    const { store } = this;
    /** What the open transaction has logged, and those that it is inside. */
    const open: unknown[][][] = [];
    const exec = (query, params) => {
      if (life.isOver) throw RESET;
      return store.exec(query, params);
    };
    const log = (...line) => (open.length > 0 ? open.at(-1).push(line) : world.log(this, ...line));
    const transaction = (work) => {
      if (life.isOver) throw RESET;
      let isUndone = true;
      open.push([]);
      store.begin();
      try {
        const result = work();
        if (store.wouldCommit && faults.strikes("crash at a commit", this.name)) this.crash();
        if (life.isOver) throw RESET;
        isUndone = false;
        return result;
      } finally {
        const lines = open.pop();
        store.end(isUndone);
        if (!isUndone) for (const line of lines) log(...line);
      }
    };
    const unlessOver =
      (act) =>
      (...args) =>
        life.isOver ? undefined : act(...args);
    return {
      ...world.network.endFor(this, life),
      env: ENV,
      storage: { exec, transaction, sizeBytes: () => 65_536, deleteAll: unlessOver(async () => store.empty()) },
      random: random.next,
      uuid: random.uuid,
      setAlarm: unlessOver((atMs) => this.#setAlarm(atMs)),
      waitUntil: () => {},
      after: (delayMs, callback) => clock.after(delayMs, unlessOver(callback)),
      // What a transaction logs has happened only if it commits.
      log: unlessOver(log),
      acceptSocket: () => {},
      sockets: () => this.sockets,
      reload: () => this.#load(life),
    };
  }
}
