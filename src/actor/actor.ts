import type { Caller } from "../api/audit.ts";
import { limits } from "../limits/index.ts";
import type { LogFields, LogLevel } from "../log.ts";
import { ERASED, GONE, isErased, isGone, messageOf, Refusal } from "../refusal.ts";
import {
  type Address,
  forUser,
  kindOf,
  REGISTRY,
  type Target,
  TENANT,
  tenantName,
  type User,
  userOf,
} from "./address.ts";
import { Alarm, type AlarmInfo } from "./alarm.ts";
import { ask } from "./ask.ts";
import { Chain } from "./chain.ts";
import { Db, defineCell, outcomeOf } from "./db.ts";
import { type Call, type Courier, defineHook, type HandlerTable, type Hook, type MessageType } from "./handlers.ts";
import type { Ack, Answer, Batch, Host } from "./host.ts";
import { peerCells, prepareEnvelopes } from "./receive.ts";
import { OUTSIDE, Sender } from "./sender.ts";
import { sleep } from "./time.ts";
import { Timers } from "./timers.ts";

interface Identity extends Target {
  incarnation: number;
  /** The tombstone: with it, a late message cannot bring the object back. */
  erased?: true;
  /** A call that was made before then was meant for what has been erased. */
  startedOverAtMs?: number;
}

const identity = defineCell<Identity>("self");

/** The object's data is about to be erased: drop connections and abort work. */
export const erasing = defineHook<void>("erasing");

/** The object has been loaded, and what it held in memory is gone. It runs in a transaction, before the first event. */
export const loading = defineHook<void>("loading");

/** What every object is: a store, a mailbox and timers, with the handlers that give it its behaviour. */
export class Actor {
  readonly host: Host;
  readonly db: Db;
  readonly timers = new Timers(this);
  readonly sender = new Sender(this);
  readonly chain = new Chain(() => this.#alarm.sync());
  readonly #alarm = new Alarm(this);
  readonly #handlers: HandlerTable;
  #addressedAs: Target | undefined;
  #awake = false;
  /** The work that waits for the next `gather`ed commit. */
  #gathered: { works: (() => unknown)[]; committed: Promise<(() => unknown)[]> } | undefined;
  /** Refuses the writes of work that was under way when the object was erased. */
  #closed = false;
  #isRetired = false;

  constructor(host: Host, handlers: HandlerTable) {
    this.host = host;
    this.#handlers = handlers;
    this.db = new Db(host.storage, { beforeCommit: () => this.#beforeCommit(), afterCommit: () => this.#alarm.sync() });
  }

  get self(): Target {
    const self = this.db.get(identity) ?? this.#addressedAs;
    if (!self) throw new Error("The object has not been addressed yet");
    return { tenant: self.tenant, address: self.address };
  }

  /** The end user that the object belongs to. */
  get user(): User | undefined {
    return userOf(this.self.address);
  }

  get incarnation(): number {
    return this.db.get(identity)?.incarnation ?? 0;
  }

  /** The object has started over, and another instance serves it now. This one can no longer write or call. */
  get isRetired(): boolean {
    return this.#isRetired;
  }

  /** The newest revision of the tenant that this object knows. */
  get revision(): number {
    return 0;
  }

  protected get takesMessages(): boolean {
    return true;
  }

  /** Fetches what the synchronous handlers need, before each event. */
  async prepare(_revision: number): Promise<void> {}

  /** Runs in each transaction that stores a message's effect or a receipt. */
  ensureRegistered(): void {}

  /** The object that an address means here. A user's object reaches only that user's sessions and workspaces. */
  resolve(address: Address): Address {
    return forUser(address, this.user);
  }

  /** Stores a message with the open transaction, and sends it when that commits. */
  send<Body>(to: Address, type: MessageType<Body>, body: Body, timeoutMs: number = limits.deliveryTimeoutMs): void {
    this.sender.enqueue(this.resolve(to), type.name, body, timeoutMs);
  }

  /** Like `send`, but to an outside service. Messages with the same `queue` keep their order. */
  post<Body>(queue: string, courier: Courier<Body>, body: Body): void {
    this.sender.enqueue(OUTSIDE + queue, courier.name, body, limits.deliveryTimeoutMs);
  }

  /**
   * Calls another object. After a long chain of calls it first waits for the alarm (see `chain.ts`), and the run may be
   * stopped meanwhile. So a call that changes something passes the run's `signal`.
   */
  async ask<Args, Result>(
    address: Address,
    call: Call<Args, Result>,
    args: Args,
    signal?: AbortSignal,
  ): Promise<Result> {
    if (this.chain.isLong) await this.chain.restarted();
    signal?.throwIfAborted();
    if (this.#isRetired) throw ERASED;
    const to = {
      tenant: this.self.tenant,
      address: this.resolve(address),
      user: this.user ?? null,
      askedAtMs: this.host.now(),
    };
    return ask(this.host, to, call, args, this.revision, this.chain.hops + 1);
  }

  emit<Arg, Result>(hook: Hook<Arg, Result>, arg: Arg): Result[] {
    return (this.#handlers.get(hook.slot) ?? []).map((handler) => handler(this, arg) as Result);
  }

  /** The first answer of a hook's handlers; the later ones are not asked. */
  first<Arg, Result>(hook: Hook<Arg, Result | undefined>, arg: Arg): Result | undefined {
    for (const handler of this.#handlers.get(hook.slot) ?? []) {
      const result = handler(this, arg) as Result | undefined;
      if (result !== undefined) return result;
    }
    return undefined;
  }

  handles(slot: string): boolean {
    return this.#handlers.has(slot);
  }

  dispatch(slot: string, ...args: unknown[]): unknown {
    const handler = this.#handlers.get(slot)?.[0];
    if (!handler) throw new Error(`Nothing handles ${slot}. Its extension may have been left out.`);
    return handler(this, ...args);
  }

  /** Work beside the current event. A restart drops it, so what must happen also has a timer. */
  background(work: () => Promise<unknown>): Promise<void> {
    const done = work().then(
      () => {},
      (error: unknown) => {
        if (!isGone(error) && !isErased(error)) this.log("error", "background.failed", { error: messageOf(error) });
      },
    );
    this.host.waitUntil(done);
    return done;
  }

  /** Runs `work` once the events that have arrived have had their turn, so that all of them share one commit. */
  async gather<T>(work: () => T): Promise<T> {
    this.#gathered ??= { works: [], committed: this.#commitGathered() };
    const { works, committed } = this.#gathered;
    const index = works.push(work) - 1;
    return (await committed)[index]?.() as T;
  }

  log(level: LogLevel, event: string, fields: LogFields = {}): void {
    const { tenant, address } = this.self;
    this.host.log(level, event, { tenant: tenantName(tenant), object: address, ...fields });
  }

  async receive(to: Target, batch: Batch): Promise<Ack> {
    this.chain.hops = batch.hops;
    try {
      if (!this.takesMessages) throw GONE;
      await this.enter(to, batch.revision);
      await prepareEnvelopes(this, batch.from, batch.envelopes);
      return await this.gather(() => {
        this.#assertAlive(to);
        if (!this.takesMessages) throw GONE;
        return this.sender.answer(batch);
      });
    } catch (error) {
      if (isGone(error)) return { gone: true };
      throw error;
    }
  }

  async call(to: Target, name: string, args: unknown, revision: number, hops: number, by?: Caller): Promise<Answer> {
    this.chain.hops = hops;
    try {
      await this.enter(to, revision);
      return { ok: true, value: await this.dispatch(`call/${name}`, args, by, to.user === null ? null : to.user?.id) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { status, type, message, retryAfterSeconds } = error;
      return { ok: false, status, type, message, retryAfterSeconds };
    }
  }

  async alarm(info: AlarmInfo = { scheduledTime: 0, isRetry: false }): Promise<void> {
    this.chain.restart();
    const self = this.db.get(identity);
    if (self && !self.erased) await this.#alarm.ring(() => this.enter(self, 0), info);
    else this.#alarm.forget();
  }

  /** Starts every event. It throws a `Refusal` if the object has been erased. */
  async enter(to: Target, revision: number): Promise<void> {
    this.#addressedAs = to;
    this.#assertAlive(to);
    await this.prepare(revision);
    this.#assertAlive(to);
    if (this.#awake) return;
    this.#alarm.assumeSet();
    this.db.transact(() => this.emit(loading, undefined));
    this.#awake = true;
  }

  /** A receiver answered that it is gone. This may be how the object first learns that its tenant was deleted. */
  async bounced(address: Address): Promise<void> {
    if (address === TENANT) await this.erase();
  }

  /** Deletes all that the object stores. It stays a tombstone, unless it starts again for the tenant `successor`. */
  async erase(successor?: string): Promise<void> {
    const { self, incarnation } = this;
    this.emit(erasing, undefined);
    // A crash after `deleteAll` leaves the object empty, with no tombstone. Such a lane would give out its slots again.
    const isAtomic = kindOf(self.address) === "lane";
    this.#closed = !isAtomic;
    if (!isAtomic) await this.#deleteAll();
    const next = { ...self, incarnation: Math.max(this.host.now(), incarnation + 1) };
    this.db.transact(() => {
      if (isAtomic) this.db.clear();
      this.db.set(identity, successor ? { ...next, tenant: successor } : { ...next, erased: true });
    });
    this.#closed = !successor;
  }

  /**
   * Empties the store in one transaction, between `before` and `after`, and gives the instance that takes over. The
   * mailbox stays, so that its numbers go on and a late duplicate is still dropped.
   */
  startOver(before: () => void, after: () => void): this {
    const { db, sender } = this;
    this.emit(erasing, undefined);
    db.transact(() => {
      before();
      const self = { ...this.self, incarnation: this.incarnation || this.host.now(), startedOverAtMs: this.host.now() };
      const peers = peerCells(this).map((cell) => [cell, db.get(cell)] as const);
      sender.outbox.keepThrough(() => db.clear());
      db.set(identity, self);
      for (const [cell, value] of peers) db.set(cell, value);
      after();
    });
    return this.retire();
  }

  /** Gives the instance that takes over. Work that is under way holds this one, and can no longer write or call. */
  retire(): this {
    this.#alarm.handOver();
    this.#isRetired = true;
    return this.host.reload() as this;
  }

  async #deleteAll(): Promise<void> {
    try {
      await this.host.storage.deleteAll();
    } finally {
      this.#closed = false;
      this.db.forget();
    }
    this.#alarm.forget();
  }

  #assertAlive(to: Target): void {
    if (this.#isRetired) throw ERASED;
    const self = this.db.get(identity);
    const isOlderTenant = self && to.address !== REGISTRY && to.tenant.includes(".") && to.tenant !== self.tenant;
    if (this.#closed || self?.erased || isOlderTenant) throw GONE;
    if ((to.askedAtMs ?? Infinity) < (self?.startedOverAtMs ?? 0)) throw ERASED;
  }

  #beforeCommit(): void {
    if (this.#closed) throw GONE;
    if (this.#isRetired) throw ERASED;
    if (!this.db.get(identity)) this.db.set(identity, { ...this.self, incarnation: this.host.now() });
    this.sender.removeAcked();
  }

  async #commitGathered(): Promise<(() => unknown)[]> {
    await sleep(this.host, 0);
    const works = this.#gathered?.works ?? [];
    this.#gathered = undefined;
    return this.db.group(() => works.map(outcomeOf));
  }
}
