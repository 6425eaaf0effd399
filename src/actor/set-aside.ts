import { limits } from "../limits/index.ts";
import { messageOf } from "../refusal.ts";
import type { Actor } from "./actor.ts";
import { discard, pack, unpack } from "./chunks.ts";
import { defineTables } from "./db.ts";

const tables = defineTables("set_aside", [
  "CREATE TABLE set_aside (id INTEGER PRIMARY KEY, slot TEXT NOT NULL, args TEXT NOT NULL, error TEXT NOT NULL)",
]);

export interface SetAside {
  id: number;
  slot: string;
  error: string;
}

/** Keeps a message or a timer whose handler keeps failing, so that what is behind it can go on. */
export function setAside(actor: Actor, slot: string, args: unknown[], error: unknown): void {
  const insert = "INSERT INTO set_aside (slot, args, error) VALUES (?, ?, ?)";
  actor.db.run(tables, insert, slot, pack(actor.db, JSON.stringify(args)), messageOf(error));
  actor.log("error", "mailbox.set_aside", { slot, error: messageOf(error) });
}

export function listSetAside(actor: Actor): SetAside[] {
  return actor.db.all<SetAside>(tables, "SELECT id, slot, error FROM set_aside ORDER BY id LIMIT 100");
}

/** Runs the handler again, and throws if it still fails. */
export function replaySetAside(actor: Actor, id: number): void {
  actor.db.transact(() => {
    const take = "DELETE FROM set_aside WHERE id = ? RETURNING slot, args";
    for (const { slot, args } of actor.db.run<{ slot: string; args: string }>(tables, take, id)) {
      const parsed = JSON.parse(unpack(actor.db, args)) as unknown[];
      discard(actor.db, args);
      const courier = actor.handles(slot) ? /^courier\/(.+)/.exec(slot)?.[1] : undefined;
      if (courier) actor.sender.enqueue(parsed[0] as string, courier, parsed[1], limits.deliveryTimeoutMs);
      else actor.dispatch(slot, ...parsed);
    }
  });
}

/** Throws away what was set aside, if its arguments, as JSON, match. */
export function forgetSetAside({ db }: Actor, matches: (json: string) => boolean): void {
  for (const { id, args } of db.all<{ id: number; args: string }>(tables, "SELECT id, args FROM set_aside")) {
    if (!matches(unpack(db, args))) continue;
    db.run(tables, "DELETE FROM set_aside WHERE id = ?", id);
    discard(db, args);
  }
}
