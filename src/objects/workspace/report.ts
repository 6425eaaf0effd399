import { agentOf, TENANT } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell } from "../../actor/db.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { registerWithTenant } from "../../actor/maintenance.ts";
import { limits } from "../../limits/index.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { PROMPT_FILES, promptFileChanged } from "../tenant/prompt-files.ts";
import { directoryUpdated } from "../tenant/protocol.ts";
import { PERSONAL_FILES } from "./paths.ts";
import { readPersonalFiles } from "./protocol.ts";
import { Store } from "./store.ts";

const reportTimer = defineTimer("workspace.report");
/** The prompt files that have changed since the `Tenant` was last told. */
const unreported = defineCell<string[]>("workspace.unreported");

/** Call it in the transaction of a change, so that the `Tenant` knows of the object and its size. */
export function reportSoon(actor: ConfiguredActor): void {
  registerWithTenant(actor);
  actor.timers.setBy(reportTimer, actor.host.now() + limits.directoryLagMs);
}

/** The files as `writer` changes them. A script may write one a thousand times, so changes are reported together. */
export function openStore(actor: ConfiguredActor, writer?: string): Store {
  return new Store(actor, writer, (path) => {
    reportSoon(actor);
    const names = actor.db.get(unreported) ?? [];
    const isAgents = agentOf(actor.self.address) !== undefined && !actor.user;
    if (isAgents && PROMPT_FILES.includes(path) && !names.includes(path)) actor.db.set(unreported, [...names, path]);
  });
}

function startOf(store: Store, name: string): string | null {
  if (store.find(name)?.isFolder !== 0) return null;
  return new TextDecoder().decode(store.read(name).subarray(0, 4 * limits.rowChars));
}

function sendPromptFiles(actor: ConfiguredActor): void {
  const store = openStore(actor);
  const agentId = agentOf(actor.self.address) as string;
  for (const name of actor.db.get(unreported) ?? []) {
    actor.send(TENANT, promptFileChanged, { agentId, name, text: startOf(store, name) });
  }
  actor.db.set(unreported, undefined);
}

/** Sends the changes to prompt files now, and tells whether the `Tenant` has them. If not, the outbox goes on trying. */
export async function reportPromptFiles(actor: ConfiguredActor): Promise<boolean> {
  if (!actor.db.get(unreported)) return true;
  actor.db.transact(() => sendPromptFiles(actor));
  await actor.sender.drained(TENANT);
  actor.sender.removeAcked();
  // The sessions of this isolate would keep the old text until their copy of the tenant expires.
  await actor.prepare(Infinity);
  return !actor.sender.outbox.destinations().includes(TENANT);
}

export const reportHandlers: Handlers<ConfiguredActor> = [
  readPersonalFiles.handle((actor: ConfiguredActor) => {
    const store = openStore(actor);
    const texts = PERSONAL_FILES.map((name) => [name, startOf(store, name) ?? ""] as const);
    return Object.fromEntries(
      texts.map(([name, text]) => [name, text.slice(0, wholeCharacters(text, limits.rowChars))]),
    );
  }),
  reportTimer.handle((actor: ConfiguredActor) => {
    sendPromptFiles(actor);
    actor.send(TENANT, directoryUpdated, { tasks: [], usage: [], storedBytes: actor.host.storage.sizeBytes() });
  }),
];
