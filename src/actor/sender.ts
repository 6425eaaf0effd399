import { limits } from "../limits/index.ts";
import { messageOf } from "../refusal.ts";
import type { Actor } from "./actor.ts";
import { type Address, objectName, type Target } from "./address.ts";
import type { Attempt, Delivery } from "./handlers.ts";
import type { Ack, Batch, Envelope, Position } from "./host.ts";
import { Outbox, type OutboxRow } from "./outbox.ts";
import { applyEnvelopes, ENVELOPE_VERSION, seenFrom } from "./receive.ts";
import { setAside } from "./set-aside.ts";
import { backoffMs, withTimeout } from "./time.ts";

export const OUTSIDE = "outside:";
const OBJECT_BACKOFF_MS = 100;
const COURIER_BACKOFF_MS = 1000;

/** Moves the outbox: at once, in order for each destination, and again from the alarm. */
export class Sender {
  readonly outbox: Outbox;
  readonly #actor: Actor;
  readonly #sending = new Map<string, Promise<void>>();
  /** Acknowledged rows are deleted with the next write. If a crash comes first, the receiver only drops a duplicate. */
  readonly #acked = new Map<string, number>();
  #answering: Address | undefined;

  constructor(actor: Actor) {
    this.#actor = actor;
    this.outbox = new Outbox(actor);
  }

  enqueue(dest: string, type: string, body: unknown, timeoutMs: number): void {
    const { db, host, chain } = this.#actor;
    db.transact(() => {
      this.outbox.add(dest, type, body, timeoutMs);
      if (dest === this.#answering) return;
      if (chain.isLong) this.outbox.postpone(dest, host.now());
      else db.afterCommit(() => this.#start(dest));
    });
  }

  /** Applies a batch. Messages that its handlers send back to the sender travel in the acknowledgement. */
  answer(batch: Batch): Ack {
    this.#acknowledge(batch.from.address, batch.seen);
    this.#apply(batch.from, batch.envelopes);
    const rows = this.#unacked(batch.from.address);
    return { gone: false, seen: seenFrom(this.#actor, batch.from), envelopes: rows.map((row) => this.#envelope(row)) };
  }

  /** Resolves when what is queued for `to` has been tried. */
  drained(to: string): Promise<void> {
    const dest = this.#actor.resolve(to as Address);
    this.#start(dest);
    return this.#sending.get(dest) ?? Promise.resolve();
  }

  /** Resolves when no delivery is under way. */
  async idle(): Promise<void> {
    await Promise.all(this.#sending.values());
  }

  sendDue(): void {
    const { db, host } = this.#actor;
    if (this.outbox.earliestMs() <= host.now()) this.removeAcked();
    for (const dest of this.outbox.destinations(host.now())) {
      const heldUntilMs = this.#heldUntilMs(dest);
      // Once postponed, a message that has failed before looks as if it were held.
      if (heldUntilMs === undefined) db.afterCommit(() => this.#deliver(dest));
      this.outbox.postpone(dest, heldUntilMs ?? host.now() + limits.resendMs);
    }
  }

  removeAcked(): void {
    if (this.#acked.size === 0) return;
    this.#actor.db.transact(() => {
      for (const [dest, seq] of this.#acked) this.outbox.remove(dest, seq);
      this.#acked.clear();
    });
  }

  #apply(from: Target, envelopes: Envelope[]): void {
    this.#answering = from.address;
    try {
      applyEnvelopes(this.#actor, from, envelopes);
    } finally {
      this.#answering = undefined;
    }
  }

  #acknowledge(dest: string, seen: Position): void {
    const isNew = seen.incarnation === this.#actor.incarnation && seen.seq > (this.#acked.get(dest) ?? 0);
    if (isNew) this.#acked.set(dest, seen.seq);
  }

  #unacked(dest: string): OutboxRow[] {
    return this.outbox.next(dest, this.#acked.get(dest) ?? 0);
  }

  /**
   * When an outside service has failed, later messages wait for the retry too. For an object, each new message triggers
   * a retry at once.
   */
  #heldUntilMs(dest: string): number | undefined {
    const [head] = dest.startsWith(OUTSIDE) ? this.outbox.next(dest, 0, 1) : [];
    return head && head.failures > 0 && head.due_at_ms > this.#actor.host.now() ? head.due_at_ms : undefined;
  }

  #start(dest: string): void {
    if (this.#heldUntilMs(dest) === undefined) this.#deliver(dest);
  }

  #deliver(dest: string): void {
    if (this.#sending.has(dest)) return;
    const sending = this.#actor.background(async () => {
      try {
        // Lets the transactions of this event finish, so that their messages share a batch.
        await undefined;
        for (;;) {
          const isOutside = dest.startsWith(OUTSIDE);
          const [head, ...rest] = isOutside ? this.outbox.next(dest, 0, 1) : this.#unacked(dest);
          if (!head || this.#actor.isRetired) return;
          if (this.#actor.chain.isLong) {
            await this.#actor.chain.restarted();
            continue;
          }
          const sent = isOutside ? this.#sendOutside(head) : this.#sendBatch(dest as Address, head, rest);
          if (!(await sent)) return;
        }
      } finally {
        this.#sending.delete(dest);
      }
    });
    this.#sending.set(dest, sending);
  }

  async #sendBatch(address: Address, head: OutboxRow, rest: OutboxRow[]): Promise<boolean> {
    const actor = this.#actor;
    const { host, incarnation } = actor;
    const rows = [head, ...rest];
    const to: Target = { tenant: actor.self.tenant, address };
    const envelopes = rows.map((row) => this.#envelope(row));
    const hops = actor.chain.hops + 1;
    const batch: Batch = { from: actor.self, envelopes, seen: seenFrom(actor, to), hops, revision: actor.revision };
    const timeoutMs = Math.min(...rows.map((row) => row.timeout_ms));
    const ack = await withTimeout(host, timeoutMs, () => host.deliver(to, batch)).catch((error: unknown) => {
      actor.log("warn", "message.undelivered", { to: address, type: head.type, error: messageOf(error) });
    });
    if (actor.incarnation !== incarnation || actor.isRetired) return false;
    if (ack?.gone) {
      this.outbox.remove(address, Number.MAX_SAFE_INTEGER);
      await actor.bounced(address);
      return false;
    }
    if (ack) {
      this.#acknowledge(address, ack.seen);
      if (ack.envelopes.length > 0) actor.db.group(() => this.#apply(to, ack.envelopes));
      if (ack.seen.incarnation === incarnation && ack.seen.seq >= head.seq) return true;
    }
    this.outbox.postpone(address, host.now() + backoffMs(host, head.failures + 1, OBJECT_BACKOFF_MS, 60_000), head.seq);
    return false;
  }

  async #sendOutside({ dest, seq, type, body, failures, timeout_ms }: OutboxRow): Promise<boolean> {
    const actor = this.#actor;
    const { host, db, incarnation } = actor;
    if (!actor.handles(`courier/${type}`)) {
      db.transact(() => {
        this.outbox.remove(dest, seq);
        setAside(actor, `courier/${type}`, [dest, JSON.parse(body)], new Error("Its extension has been left out."));
      });
      return true;
    }
    const id = `${objectName(actor.self)}/${incarnation}/${seq}`;
    const delivery = await withTimeout(host, timeout_ms, async (signal) => {
      await actor.prepare(0);
      const attempt: Attempt = { id, number: failures + 1, signal };
      return (await actor.dispatch(`courier/${type}`, JSON.parse(body), attempt)) as Delivery;
    }).catch((error: unknown): Delivery => {
      actor.log("warn", "courier.failed", { type, error: messageOf(error) });
      return { retry: true };
    });
    if (actor.incarnation !== incarnation || actor.isRetired) return false;
    db.transact(() => {
      if (delivery.retry) {
        const pauseMs = delivery.afterMs ?? backoffMs(host, failures + 1, COURIER_BACKOFF_MS);
        this.outbox.postpone(dest, host.now() + pauseMs, seq);
      } else {
        this.outbox.remove(dest, seq);
      }
      delivery.record?.();
    });
    return !delivery.retry;
  }

  #envelope({ type, seq, body }: OutboxRow): Envelope {
    const { self, incarnation } = this.#actor;
    return { v: ENVELOPE_VERSION, type, from: self.address, incarnation, seq, body };
  }
}
