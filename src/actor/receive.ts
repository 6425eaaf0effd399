import { limits } from "../limits/index.ts";
import { messageOf } from "../refusal.ts";
import type { Actor } from "./actor.ts";
import { type Address, REGISTRY, type Target } from "./address.ts";
import { type Cell, defineCell } from "./db.ts";
import { defineHook } from "./handlers.ts";
import type { Envelope, Position } from "./host.ts";
import { setAside } from "./set-aside.ts";

export const ENVELOPE_VERSION = 1;
const PEER = "peer/";

/**
 * Decides on a new message before its handler runs, and must change nothing. `"later"` leaves the message with its
 * sender, which tries again. A function runs in place of the handler.
 */
export const screening = defineHook<Envelope, "later" | (() => void) | undefined>("screening");

/** One row for each sender is all that it takes to drop its duplicates. */
interface Peer extends Position {
  failures?: number;
  /** Since when its next message has had no handler here. */
  unknownSinceMs?: number;
}

function peerCell(actor: Actor, from: Target): Cell<Peer> {
  return defineCell(PEER + (actor.self.address === REGISTRY ? `${from.tenant}/` : "") + from.address);
}

export function seenFrom(actor: Actor, from: Target): Position {
  const { incarnation = 0, seq = 0 } = actor.db.get(peerCell(actor, from)) ?? {};
  return { incarnation, seq };
}

/** Saves the row for a sender that has said its last. What it sends again is applied again, so that must do no harm. */
export function forgetSender(actor: Actor, address: Address): void {
  actor.db.set(peerCell(actor, { tenant: actor.self.tenant, address: actor.resolve(address) }), undefined);
}

/** Lists an object among the senders, though it has sent nothing yet. */
export function rememberPeer(actor: Actor, address: Address): void {
  const cell = peerCell(actor, { tenant: actor.self.tenant, address });
  if (!actor.db.get(cell)) actor.db.set(cell, { incarnation: 0, seq: 0 });
}

export function peerCells(actor: Actor): Cell<unknown>[] {
  return listSenders(actor, "", Number.MAX_SAFE_INTEGER).map((address) => defineCell(PEER + address));
}

/** Every sender whose address starts with `prefix`. */
export function sendersWith(actor: Actor, prefix: string): Address[] {
  return actor.db.keys(PEER + prefix, "", Number.MAX_SAFE_INTEGER).map((rest) => (prefix + rest) as Address);
}

/** A page of the objects that have ever sent this one a message. */
export function listSenders(actor: Actor, after: string, limit: number): Address[] {
  return actor.db.keys(PEER, after, limit) as Address[];
}

function isDuplicate({ incarnation, seq }: Position, peer: Position): boolean {
  return incarnation < peer.incarnation || (incarnation === peer.incarnation && seq <= peer.seq);
}

/** Runs what the new envelopes' types ask for before their transactions. */
export async function prepareEnvelopes(actor: Actor, from: Target, envelopes: Envelope[]): Promise<void> {
  for (const envelope of envelopes) {
    const slot = `before/${envelope.type}`;
    if (envelope.v !== ENVELOPE_VERSION || !actor.handles(slot) || isDuplicate(envelope, seenFrom(actor, from)))
      continue;
    if (actor.first(screening, envelope)) continue;
    await Promise.try(() => actor.dispatch(slot, JSON.parse(envelope.body))).catch(() => {});
  }
}

/** Applies each new envelope in order, and stops before one that must be sent again. */
export function applyEnvelopes(actor: Actor, from: Target, envelopes: Envelope[]): void {
  const cell = peerCell(actor, from);
  for (const envelope of envelopes) {
    const { v, type, incarnation, seq, body } = envelope;
    const peer = actor.db.get(cell) ?? { incarnation: 0, seq: 0 };
    if (isDuplicate({ incarnation, seq }, peer)) continue;
    const slot = `message/${type}`;
    // During a deploy the sender may be newer than this object, which is soon replaced.
    if (v !== ENVELOPE_VERSION) return;
    const instead = actor.first(screening, envelope);
    if (instead === "later") return;
    if (!instead && !actor.handles(slot)) {
      // A message that still has no handler after this long belongs to an extension that was left out. It must not
      // block the messages behind it.
      const { unknownSinceMs = actor.host.now() } = peer;
      if (peer.unknownSinceMs === undefined) actor.db.set(cell, { ...peer, unknownSinceMs });
      if (actor.host.now() - unknownSinceMs < limits.deployMs) return;
    }
    try {
      actor.db.transact(() => {
        actor.db.set(cell, { incarnation, seq });
        if (instead) instead();
        else actor.dispatch(slot, JSON.parse(body), from.address);
        actor.ensureRegistered();
      });
    } catch (error) {
      const failures = (peer.failures ?? 0) + 1;
      if (failures < limits.handlerFailures) {
        actor.log("warn", "message.failed", { type, error: messageOf(error) });
        actor.db.set(cell, { ...peer, failures });
        return;
      }
      actor.db.transact(() => {
        actor.db.set(cell, { incarnation, seq });
        setAside(actor, slot, [JSON.parse(body), from.address], error);
      });
    }
  }
}
