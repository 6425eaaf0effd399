import { agentOf, agentWorkspace } from "../../actor/address.ts";
import { ask } from "../../actor/ask.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { type Call, defineCall, type Handlers } from "../../actor/handlers.ts";
import { defineCache } from "../../actor/shared-cache.ts";
import { isPersonal } from "./paths.ts";
import { readFile } from "./protocol.ts";
import { listing, openStore } from "./report.ts";
import type { Entry } from "./store.ts";
import { type Files, type SharedFiles, UserView } from "./user-view.ts";

// A user's workspace holds no copy of the agent's files. It asks the agent's workspace for their list, and for each
// one's bytes when it is read.

/** All but the personal files. There are no `entries` if the list is still the one that the caller's `stamp` names. */
const listShared = defineCall<{ stamp?: string }, { stamp: string; entries?: Entry[] }>("files.shared");

const ENTRY_CHARS = 300;

const knownLists = defineCache<{ stamp: string; entries: SharedFiles["entries"] }>("sharedFiles");

/** The one way in which a user's object reaches outside the user's own. It is used only to read. */
function askAgents<Args, Result>(
  actor: ConfiguredActor,
  agentId: string,
  call: Call<Args, Result>,
  args: Args,
): Promise<Result> {
  const to = { tenant: actor.self.tenant, address: agentWorkspace(agentId) };
  return ask(actor.host, to, call, args, actor.revision, actor.chain.hops + 1);
}

async function sharedEntries(actor: ConfiguredActor, agentId: string): Promise<SharedFiles["entries"]> {
  const name = `${actor.self.tenant}/${agentId}`;
  const known = knownLists(actor.host).get(name);
  const { stamp, entries: listed } = await askAgents(actor, agentId, listShared, { stamp: known?.stamp });
  if (!listed) return known?.entries ?? new Map();
  const entries = new Map(listed.map((entry) => [entry.path, entry]));
  knownLists(actor.host).set(name, { stamp, entries }, entries.size * ENTRY_CHARS);
  return entries;
}

/** The files as `writer` sees and changes them. In a user's workspace, the agent's are among them. */
export async function openFiles(actor: ConfiguredActor, writer?: string): Promise<Files> {
  const [own, agentId] = [openStore(actor, writer), agentOf(actor.self.address)];
  if (!actor.user || agentId === undefined) return own;
  return new UserView(own, {
    entries: await sharedEntries(actor, agentId),
    load: async (path) => (await askAgents(actor, agentId, readFile, { path })).bytes,
  });
}

export const sharedHandlers: Handlers<ConfiguredActor> = [
  listShared.handle((actor: ConfiguredActor, known) => {
    listing(actor).stamp ??= actor.host.uuid();
    const stamp = listing(actor).stamp as string;
    if (stamp === known.stamp) return { stamp };
    const shared = openStore(actor)
      .below("")
      .filter(({ path }) => !isPersonal(path));
    // A negative id cannot be that of one of the user's own files.
    const entries = shared.map((it) => ({ ...it, id: -it.id, writtenBy: null }));
    return { stamp, entries };
  }),
];
