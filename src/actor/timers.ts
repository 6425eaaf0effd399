import { limits } from "../limits/index.ts";
import { messageOf } from "../refusal.ts";
import type { Actor } from "./actor.ts";
import { defineCell } from "./db.ts";
import type { Timer } from "./handlers.ts";
import { setAside } from "./set-aside.ts";
import { backoffMs } from "./time.ts";

interface Due {
  name: string;
  key: string;
  dueAtMs: number;
  failures?: number;
}

/** The earliest comes first. */
const timersCell = defineCell<Due[]>("timers");

/** The latest time that an alarm takes: the start of 2189. */
const LAST_MS = 6_911_000_000_000;

/** An object's due times. They are stored as one value, so a module with many keeps its own table and one timer here. */
export class Timers {
  readonly #actor: Actor;

  constructor(actor: Actor) {
    this.#actor = actor;
  }

  set(timer: Timer, atMs: number, key = ""): void {
    this.#put({ name: timer.name, key, dueAtMs: atMs });
  }

  /** Sets the timer unless it is due by then already. */
  setBy(timer: Timer, atMs: number, key = ""): void {
    if ((this.dueAtMs(timer, key) ?? Infinity) > atMs) this.set(timer, atMs, key);
  }

  clear(timer: Timer, key = ""): void {
    if (this.#find(timer.name, key)) this.#delete(timer.name, key);
  }

  dueAtMs(timer: Timer, key = ""): number | undefined {
    return this.#find(timer.name, key)?.dueAtMs;
  }

  list(): Due[] {
    return this.#actor.db.get(timersCell) ?? [];
  }

  earliestMs(): number {
    return this.list()[0]?.dueAtMs ?? Infinity;
  }

  fireDue(): void {
    const { db, host } = this.#actor;
    const nowMs = host.now();
    for (const due of this.list().filter(({ dueAtMs }) => dueAtMs <= nowMs)) {
      const { name, key } = due;
      // An earlier handler may have moved or cleared it.
      if ((this.#find(name, key)?.dueAtMs ?? Infinity) > nowMs) continue;
      try {
        db.transact(() => {
          this.#delete(name, key);
          this.#actor.dispatch(`timer/${name}`, key);
        });
      } catch (error) {
        db.transact(() => this.#failed(due, error));
      }
    }
  }

  #failed({ name, key, failures: earlier = 0 }: Due, error: unknown): void {
    const { host } = this.#actor;
    const failures = earlier + 1;
    if (failures < limits.handlerFailures) {
      this.#actor.log("warn", "timer.failed", { timer: name, error: messageOf(error) });
      this.#put({ name, key, dueAtMs: host.now() + backoffMs(host, failures, limits.resendMs), failures });
    } else {
      this.#delete(name, key);
      setAside(this.#actor, `timer/${name}`, [key], error);
    }
  }

  #find(name: string, key: string): Due | undefined {
    return this.list().find((due) => due.name === name && due.key === key);
  }

  #without(name: string, key: string): Due[] {
    return this.list().filter((due) => due.name !== name || due.key !== key);
  }

  #put(due: Due): void {
    const all = [...this.#without(due.name, due.key), { ...due, dueAtMs: Math.min(Math.ceil(due.dueAtMs), LAST_MS) }];
    this.#actor.db.set(
      timersCell,
      all.sort((a, b) => a.dueAtMs - b.dueAtMs),
    );
  }

  #delete(name: string, key: string): void {
    this.#actor.db.set(timersCell, this.#without(name, key));
  }
}
