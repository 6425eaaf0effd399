import { agentOf, TENANT } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell } from "../../actor/db.ts";
import { defineHook, defineTimer, type Handlers } from "../../actor/handlers.ts";
import { registerWithTenant } from "../../actor/maintenance.ts";
import { defineMemory } from "../../actor/memory.ts";
import { limits } from "../../limits/index.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { PROMPT_FILES, promptFileChanged } from "../tenant/prompt-files.ts";
import { directoryUpdated } from "../tenant/protocol.ts";
import { NOTES_FOLDER, PERSONAL_FILES } from "./paths.ts";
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

/** An extension's index of files, such as the list of skills, reaches sessions as a prompt file does. This names it. */
export const indexOfFile = defineHook<string, string | undefined>("workspace.indexOf");
/** Gives the text of the index of that name, which is `null` if it lists nothing. */
export const writingIndex = defineHook<string, string | null | undefined>("workspace.writingIndex");

/** In the transaction of the change. A folder that is moved or removed is named once, for all that is in it. */
export const fileChanged = defineHook<string>("workspace.fileChanged");

/** Has a prompt file, or an index, sent to the `Tenant` soon. */
export function reportLater(actor: ConfiguredActor, name: string): void {
  const names = actor.db.get(unreported) ?? [];
  if (names.includes(name) || actor.user || agentOf(actor.self.address) === undefined) return;
  actor.db.set(unreported, [...names, name]);
  reportSoon(actor);
}

/** `stamp` names the list of files that users' workspaces have been given, until a file changes. */
export const listing = defineMemory((): { stamp?: string } => ({}));

/** The files as `writer` changes them. A script may write one a thousand times, so changes are reported together. */
export function openStore(actor: ConfiguredActor, writer?: string): Store {
  return new Store(actor, writer, (path) => {
    reportSoon(actor);
    listing(actor).stamp = undefined;
    actor.emit(fileChanged, path);
    const name = PROMPT_FILES.includes(path) ? path : actor.first(indexOfFile, path);
    if (name) reportLater(actor, name);
  });
}

function startOf(store: Store, name: string): string | null {
  if (store.find(name)?.isFolder !== 0) return null;
  return new TextDecoder().decode(store.read(name).subarray(0, 4 * limits.rowChars));
}

function promptText(actor: ConfiguredActor, name: string): string | null {
  return PROMPT_FILES.includes(name) ? startOf(openStore(actor), name) : (actor.first(writingIndex, name) ?? null);
}

function sendPromptFiles(actor: ConfiguredActor): void {
  const agentId = agentOf(actor.self.address) as string;
  for (const name of actor.db.get(unreported) ?? [])
    actor.send(TENANT, promptFileChanged, { agentId, name, text: promptText(actor, name) });
  actor.db.set(unreported, undefined);
}

/** Sends the changes to prompt files now, and tells whether the `Tenant` has them. If not, the outbox goes on trying. */
export async function reportPromptFiles(actor: ConfiguredActor): Promise<boolean> {
  if (!actor.db.get(unreported)) return true;
  actor.db.transact(() => sendPromptFiles(actor));
  await actor.sender.drained(TENANT);
  actor.sender.removeAcked();
  const isSettled = !actor.sender.outbox.destinations().includes(TENANT);
  // The sessions of this isolate would keep the old text until their copy of the tenant expires.
  await actor.prepare(Infinity);
  return isSettled;
}

export const reportHandlers: Handlers<ConfiguredActor> = [
  readPersonalFiles.handle((actor: ConfiguredActor) => {
    const texts = [...PERSONAL_FILES, NOTES_FOLDER].map((name) => [name, promptText(actor, name) ?? ""] as const);
    return Object.fromEntries(
      texts.map(([name, text]) => [name, text.slice(0, wholeCharacters(text, limits.rowChars))]),
    );
  }),
  reportTimer.handle((actor: ConfiguredActor) => {
    sendPromptFiles(actor);
    actor.send(TENANT, directoryUpdated, { tasks: [], usage: [], storedBytes: actor.host.storage.sizeBytes() });
  }),
];
