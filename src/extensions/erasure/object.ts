// What a session and a workspace both do when they are erased.
import type { Actor } from "../../actor/actor.ts";
import { type Address, TENANT } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { deliverNow, type Erasure, eraseNow, hasStoredAnything, wasErased } from "./protocol.ts";

interface Erased {
  number: number;
  /** The last message that it sent before it started over. */
  lastSeq: number;
  /** The sessions that it has told to erase their copies. */
  told: Address[];
}

const stateCell = defineCell<Erased>("erasure");

export function lastErasure({ db }: Actor): number | undefined {
  return db.get(stateCell)?.number;
}

export function isOfUser({ top }: Erasure): boolean {
  return !top.startsWith("session:");
}

export function isNew(actor: Actor, { number }: Erasure): boolean {
  return number > (lastErasure(actor) ?? 0);
}

/** Call it last in the transaction in which the object starts over. */
export function markErased(actor: Actor, { number }: Erasure, told: Address[] = []): void {
  actor.send(TENANT, wasErased, undefined);
  actor.db.set(stateCell, { number, lastSeq: actor.sender.outbox.lastSeq, told });
}

export async function deliver({ sender }: Actor): Promise<void> {
  const objects = sender.outbox.destinations().filter((dest) => !dest.startsWith(OUTSIDE));
  await Promise.all(objects.map((dest) => sender.drained(dest)));
  sender.removeAcked();
}

/** Delivers the erased object's last messages, and tells whether all have arrived. */
export async function settle(actor: Actor, erasure: Erasure): Promise<boolean> {
  await deliver(actor);
  const { outbox } = actor.sender;
  const { lastSeq, told } = actor.db.get(stateCell) as Erased;
  if (outbox.destinations().some((dest) => (outbox.next(dest, 0, 1)[0]?.seq ?? Infinity) <= lastSeq)) return false;
  // They pass the news on. One that cannot be reached now does so a little later.
  await Promise.allSettled(told.map((address) => actor.ask(address, deliverNow, undefined)));
  // The names of an erased user's objects are never used again, so a tombstone can keep late calls out.
  if (isOfUser(erasure)) await actor.erase();
  return true;
}

/** Readies the instance that has taken over from `old`. */
export async function takeOver<A extends Actor>(old: A, next: A): Promise<A> {
  next.chain.hops = old.chain.hops;
  await next.enter(old.self, old.revision);
  return next;
}

export const objectHandlers: Handlers = [hasStoredAnything.handle((actor) => actor.incarnation > 0)];

export const workspaceHandlers: Handlers = [
  ...objectHandlers,
  eraseNow.handle(async (workspace, order) => {
    if (!isNew(workspace, order)) return settle(workspace, order);
    const next = workspace.startOver(
      () => workspace.sender.outbox.withdraw(({ dest }) => dest.startsWith(OUTSIDE)),
      () => markErased(workspace, order),
    );
    return settle(await takeOver(workspace, next), order);
  }),
];
