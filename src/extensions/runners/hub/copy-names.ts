import { createHash } from "node:crypto";
import type { Actor } from "../../../actor/actor.ts";
import type { Address } from "../../../actor/address.ts";
import { type Cell, defineCell } from "../../../actor/db.ts";

/** How often the workspace has been erased. */
const erasuresCell = (digest: string): Cell<number> => defineCell(`runner.erased/${digest}`);

function digestOf(hub: Actor, workspace: Address): string {
  return createHash("sha256").update(`${hub.self.tenant}/${workspace}`).digest("hex").slice(0, 32);
}

/** The name of the runner's folder for a workspace. */
export function copyNameOf(hub: Actor, workspace: Address): string {
  const digest = digestOf(hub, workspace);
  const erasures = hub.db.get(erasuresCell(digest));
  return erasures ? `${digest}_${erasures}` : digest;
}

/** Gives the folder's name, and later commands another. They would take what is left in it for new files. */
export function retireCopy(hub: Actor, workspace: Address): string {
  const name = copyNameOf(hub, workspace);
  const cell = erasuresCell(digestOf(hub, workspace));
  hub.db.set(cell, (hub.db.get(cell) ?? 0) + 1);
  return name;
}
