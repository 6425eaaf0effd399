// WhatsApp may accept a message, and say only afterwards that its window had closed. So the session keeps a copy of each
// post, and marks its messages. WhatsApp repeats the mark in its report, and the post then waits like any late one.

import type { Actor } from "../../../actor/actor.ts";
import type { Attempt, Handlers } from "../../../actor/handlers.ts";
import { forgetReceipts, once, readReceipt } from "../../../actor/receipts.ts";
import type { Route } from "../../../api/route.ts";
import { otherSessionErased } from "../../../objects/session/hooks.ts";
import { sha256 } from "../digest.ts";
import { type Post, postToChat, type QueuedPost } from "../post.ts";
import { postRefused } from "./protocol.ts";

const COPIES = "whatsapp.copy/";
/** What `biz_opaque_callback_data` holds. */
const MARK_CHARS = 512;
const MARK = /^(\w{16}) (session:.+)$/;

type Copy = Post & { route: Route };

/** Keeps a copy, and gives the post with the mark for its messages. */
export function withCopyKept(actor: Actor, queued: QueuedPost, attempt: Attempt): QueuedPost {
  const { route, text, files, buttons, runIds, aside } = queued;
  const id = sha256(attempt.id).slice(0, 16);
  const mark = `${id} ${actor.self.address}`;
  if (aside || !MARK.test(mark) || mark.length > MARK_CHARS) return queued;
  once(actor, COPIES + id, (): Copy => ({ route, text, files, buttons, runIds }));
  return { ...queued, route: { ...route, context: { ...route.context, mark } } };
}

/** In the `Tenant` object, once it has closed the window. */
export function returnToSender(tenant: Actor, mark = ""): void {
  const [, id, address] = MARK.exec(mark) ?? [];
  if (id) tenant.send(address as `session:${string}`, postRefused, { id });
}

export const resentPosts: Handlers = [
  postRefused.handle((actor, { id }) => {
    const copy = readReceipt<Copy>(actor, COPIES + id)?.value;
    if (!copy) return;
    // Each message of a long post is reported, and the first report sends them all.
    forgetReceipts(actor, COPIES + id, () => true);
    const { route, ...post } = copy;
    postToChat(actor, route, post);
  }),

  otherSessionErased.handle((actor, { runIds }) => {
    if (runIds.length > 0) forgetReceipts(actor, COPIES, (json) => runIds.some((runId) => json.includes(runId)));
  }),
];
