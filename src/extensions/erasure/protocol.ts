import type { Address } from "../../actor/address.ts";
import { defineCall, defineMessage } from "../../actor/handlers.ts";

// The `Tenant` object keeps the list of what is left to erase, and calls each object on it until that has answered.

/** One request to erase. */
export interface Erasure {
  /** The address of the session that was named, or the prefix of a user's objects. */
  top: string;
  /** Rises with each erasure of the tenant, so that a call that comes twice does not erase what was stored in between. */
  number: number;
}

export interface Order extends Erasure {
  /** For the session that was named: its requester, if it is a sub-agent. It may not have started, and so not know. */
  requester?: string;
}

/** "closing" means that the session that was named may still hold its text. */
export type State = "closing" | "deleting" | "deleted";

/** Nothing, if the session has never stored anything. */
export const deleteSession = defineCall<{ address: Address }, State | undefined>("erasure.deleteSession");
export const deleteUser = defineCall<{ id: string }, Exclude<State, "closing">>("erasure.deleteUser");

export const hasStoredAnything = defineCall<void, boolean>("erasure.hasStored");
/** Empties a session or a workspace. True once all that it had to tell other objects has arrived. */
export const eraseNow = defineCall<Order, boolean>("erasure.erase");
/** Resolves when the object has tried to deliver its messages. */
export const deliverNow = defineCall<void, void>("erasure.deliver");

/** From an erased object to the tenant, after all that it had sent there. */
export const wasErased = defineMessage<void>("erasure.done");
/** More objects that belong to the erasure, and tasks whose records have gone. */
export const found = defineMessage<Erasure & { addresses: Address[]; runIds: string[] }>("erasure.found");
/** From a session that stays, to the tenant. */
export const recordsErased = defineMessage<{ runIds: string[] }>("erasure.records");
/** From the tenant to the session that was named: nothing of its tree is left. */
export const finished = defineMessage<{ number: number }>("erasure.finished");

/**
 * From an erased session to each one that it had a message for. The mailbox drops what has a lower number, so the
 * withdrawn messages cannot arrive after this one.
 */
export const withdrawn = defineMessage<void>("erasure.withdrawn");
/** The same, for a session that may hold copies of the text of the session `key`. */
export const eraseCopies = defineMessage<{ key: string }>("erasure.copies");
