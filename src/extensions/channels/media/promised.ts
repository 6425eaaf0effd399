// An answer's files are copied out of the workspace at once, in a queue of their own. The answer itself may wait behind
// other posts for days, and by then a later run may have written the same path again.

import type { Actor } from "../../../actor/actor.ts";
import { type Cell, defineCell } from "../../../actor/db.ts";
import { defineCourier, type Handlers } from "../../../actor/handlers.ts";
import { OUTSIDE } from "../../../actor/sender.ts";
import type { Route } from "../../../api/route.ts";
import type { Session } from "../../../objects/session/session.ts";
import type { QueuedPost } from "../post.ts";
import { type KeptFile, keepFiles } from "./outgoing.ts";

const QUEUE = "chat.keep";
const keep = defineCourier<{ id: string; route: Route; paths: string[]; owner?: string }>("chat.keep");
const keptCell = (id: string): Cell<{ files: KeptFile[]; problems: string[] } | "pending"> =>
  defineCell(`chat.kept/${id}`);

/** Gives the post's `promised`. */
export function promiseFiles(session: Session, route: Route, paths: string[], owner?: string): string {
  const id = session.host.uuid();
  session.db.set(keptCell(id), "pending");
  session.post(QUEUE, keep, { id, route, paths, owner });
  return id;
}

/** The post with its files, and a sentence for each path that gave none. */
export async function withPromisedFiles({ db, sender }: Actor, queued: QueuedPost): Promise<QueuedPost> {
  if (!queued.promised) return queued;
  await sender.drained(OUTSIDE + QUEUE);
  const kept = db.get(keptCell(queued.promised));
  if (!kept || kept === "pending") throw new Error("The files have not been fetched from the workspace yet.");
  return { ...queued, files: kept.files, text: [queued.text, ...kept.problems].join("\n\n").trim() };
}

export function forgetPromised({ db }: Actor, { promised }: QueuedPost): void {
  if (promised) db.set(keptCell(promised), undefined);
}

export const keepingFiles: Handlers<Session> = [
  keep.handle(async (session: Session, { id, route, paths, owner }) => {
    const kept = await keepFiles(session, route, paths, owner);
    // The post may have been given up meanwhile.
    return { retry: false, record: () => session.db.get(keptCell(id)) && session.db.set(keptCell(id), kept) };
  }),
];
