import { limits } from "../limits/index.ts";
import type { Actor } from "./actor.ts";

/** How long a ringing alarm waits for its messages to be acknowledged. If they are, they need no further alarm. */
const RING_MS = 1000;

/** What the platform says of the alarm that it rings. */
export interface AlarmInfo {
  scheduledTime: number;
  isRetry: boolean;
}

/** An object's alarm, which is its earliest timer or resend. To set or delete it is billed as a row, so both are put off. */
export class Alarm {
  readonly #actor: Actor;
  /** The alarm rings no later than this. Unknown if it may have been lost. */
  #atMs: number | undefined;
  /** The platform rings again for a handler that was cut off, so while one runs, no other alarm is needed. */
  #ringing: { untilMs: number; hasFired: boolean; end(): void } | undefined;

  /** The time of the alarm that rang last. The platform takes one that is set for the same time as done, and never rings. */
  #rangForMs = 0;

  constructor(actor: Actor) {
    this.#actor = actor;
  }

  /** Call it before the first change to a store that has just been loaded. Whatever is pending there has its alarm. */
  assumeSet(): void {
    const dueMs = this.#dueMs();
    if (dueMs > this.#actor.host.now()) this.#atMs ??= dueMs;
  }

  forget(): void {
    this.#atMs = undefined;
  }

  /** Leaves the alarm to the object's next instance. A handler that is ringing here can no longer set it. */
  handOver(): void {
    this.#set(this.#dueMs());
  }

  /** Call it after each commit. An alarm that is too early is left alone: waking for nothing costs less than a row. */
  sync(): void {
    const dueMs = this.#dueMs();
    if (this.#ringing) {
      if (this.#ringing.hasFired && dueMs < this.#ringing.untilMs) this.#ringing.end();
    } else if (this.#atMs === undefined || dueMs < this.#atMs || (dueMs === Infinity && this.#isFar(this.#atMs))) {
      this.#set(dueMs);
    }
  }

  /** Does what is due, once `enter` has succeeded. */
  async ring(enter: () => Promise<void>, { scheduledTime, isRetry }: AlarmInfo): Promise<void> {
    const { host, db, timers, sender } = this.#actor;
    const { promise: ended, resolve: end } = Promise.withResolvers<void>();
    const ringing = { untilMs: host.now() + RING_MS, hasFired: false, end };
    this.#ringing = ringing;
    this.#rangForMs = scheduledTime;
    this.#atMs = Infinity;
    // The platform gives up after a few tries.
    if (isRetry) this.#set(host.now() + limits.resendMs);
    const cancel = host.after(RING_MS, end);
    const work = this.#actor.background(async () => {
      await enter();
      db.group(() => {
        timers.fireDue();
        sender.sendDue();
      });
      ringing.hasFired = true;
      this.sync();
      await sender.idle();
      // Otherwise they go with a write that is soon to come.
      if (this.#isFar(timers.earliestMs())) sender.removeAcked();
    });
    await Promise.race([work, ended]);
    cancel();
    if (this.#ringing === ringing) this.#ringing = undefined;
    this.#set(ringing.hasFired ? this.#dueMs() : host.now() + limits.resendMs);
  }

  #isFar(atMs: number): boolean {
    return atMs > this.#actor.host.now() + limits.heartbeatMs;
  }

  #dueMs(): number {
    const { chain, host, timers, sender } = this.#actor;
    return chain.isAwaited ? host.now() : Math.min(timers.earliestMs(), sender.outbox.earliestMs());
  }

  #set(dueMs: number): void {
    if (this.#actor.isRetired || (dueMs === Infinity && this.#atMs === Infinity)) return;
    const { host } = this.#actor;
    this.#atMs = dueMs;
    host.setAlarm(dueMs === Infinity ? null : Math.max(dueMs, host.now(), this.#rangForMs + 1));
  }
}
