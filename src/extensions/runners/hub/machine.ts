// What the runner last said of its machine. It is kept while the runner is away, so that prompts stay the same.
import type { Actor } from "../../../actor/actor.ts";
import { discard, pack, unpack } from "../../../actor/chunks.ts";
import { defineTables } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { findPrograms } from "../../../objects/session/programs.ts";
import type { Machine } from "../wire.ts";

const tables = defineTables("machine", ["CREATE TABLE machine (id INTEGER PRIMARY KEY, body TEXT NOT NULL)"]);

function packedMachine({ db }: Actor): string | undefined {
  return db.first<{ body: string }>(tables, "SELECT body FROM machine")?.body;
}

export function storeMachine(hub: Actor, machine: Machine): void {
  const { db } = hub;
  const [old, text] = [packedMachine(hub), JSON.stringify(machine)];
  if (old && unpack(db, old) === text) return;
  if (old) discard(db, old);
  db.run(tables, "INSERT OR REPLACE INTO machine VALUES (1, ?)", pack(db, text));
}

export const machineHandlers: Handlers = [
  findPrograms.handle((hub, names) => {
    const packed = packedMachine(hub);
    if (!packed) return undefined;
    const { platform, programs }: Machine = JSON.parse(unpack(hub.db, packed));
    const present = new Set(programs);
    return { platform, found: names.filter((name) => present.has(name)) };
  }),
];
