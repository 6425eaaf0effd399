// Sends a stored post: its text, in as many messages as the service needs, and then its files.

import type { Actor } from "../../actor/actor.ts";
import { TENANT } from "../../actor/address.ts";
import { loadTenant } from "../../actor/configured-actor.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import type { Attempt, Delivery, Handlers } from "../../actor/handlers.ts";
import { backoffMs } from "../../actor/time.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import type { ChatAdapter } from "./adapter.ts";
import { channelsLimits } from "./limits.ts";
import { linksTo } from "./media/links.ts";
import { forgetPromised, withPromisedFiles } from "./media/promised.ts";
import { forgetUploads, uploadFiles } from "./media/upload.ts";
import { openChannel } from "./open.ts";
import { postCourier, postFailed, type QueuedPost, queueOf } from "./post.ts";
import { ChatFailure } from "./service.ts";
import { sendInWindow } from "./whatsapp/held.ts";
import { WindowClosed } from "./whatsapp/news.ts";
import { withCopyKept } from "./whatsapp/resend.ts";

/** Oldest first. */
const editable = defineCell<[key: string, messageIds: string[]][]>("chat.editable");

/** How many of a post's messages have gone out, so that a retry goes on from there. */
function progressOf(attempt: Attempt): Cell<number> {
  return defineCell(`chat.sent/${attempt.id}`);
}

function forgetProgress(actor: Actor, queued: QueuedPost, attempt: Attempt): void {
  actor.db.set(progressOf(attempt), undefined);
  forgetPromised(actor, queued);
  forgetUploads(actor, attempt);
}

function remember(actor: Actor, key: string, messageIds: string[]): void {
  const others = (actor.db.get(editable) ?? []).filter(([known]) => known !== key);
  actor.db.set(editable, [...others.slice(1 - channelsLimits.chatEditableMessages), [key, messageIds]]);
}

async function sendTexts(actor: Actor, adapter: ChatAdapter, queued: QueuedPost, texts: string[], attempt: Attempt) {
  const { route, editKey, buttons, files } = queued;
  const key = editKey && `${queueOf(route)}/${editKey}`;
  const ids = [...((key && new Map(actor.db.get(editable)).get(key)) || [])];
  const count = Math.max(texts.length, ids.length);
  for (let index = actor.db.get(progressOf(attempt)) ?? 0; index < count; index++) {
    attempt.signal.throwIfAborted();
    const message = {
      key: `${attempt.id}/${index}`,
      // If an edit needs fewer messages than before, the spare ones get "…", since no service takes an empty message.
      text: texts[index] ?? "…",
      buttons: index === texts.length - 1 ? buttons : undefined,
    };
    const id = ids[index];
    if (id) await adapter.edit(route, id, message);
    else ids[index] = await adapter.send(route, message);
    if (key && !id) remember(actor, key, [...ids]);
    if (index < count - 1 || files?.length) actor.db.set(progressOf(attempt), index + 1);
  }
}

/** False if the attempt has no time left for the next file. */
async function sendPost(actor: Actor, adapter: ChatAdapter, stored: QueuedPost, attempt: Attempt): Promise<boolean> {
  const startedAtMs = actor.host.now();
  const session = actor as Session;
  const whole = await withPromisedFiles(session, stored);
  const queued = stored.route.channel === "whatsapp" ? withCopyKept(actor, whole, attempt) : whole;
  const { route, files = [] } = queued;
  if (queued.isTemplate) await adapter.sendTemplate?.(route);
  const texts = adapter.render(queued.text);
  if (files.length > 0 && adapter.sendWithLinks) {
    const last = { key: `${attempt.id}/files`, text: texts.pop() ?? "" };
    await sendTexts(actor, adapter, queued, texts, attempt);
    await adapter.sendWithLinks(route, last, await linksTo(session, route, files));
    return true;
  }
  await sendTexts(actor, adapter, queued, texts, attempt);
  return files.length === 0 || uploadFiles(session, adapter, { route, files, startedAtMs }, attempt);
}

function giveUp(actor: Actor, queued: QueuedPost, attempt: Attempt, error: string): Delivery {
  const { route, postedAtMs: _, ...post } = queued;
  actor.log("error", "chat.undelivered", { channel: route.channel, error });
  return {
    retry: false,
    record() {
      forgetProgress(actor, queued, attempt);
      actor.emit(postFailed, { post, route, error });
    },
  };
}

function isPermanent(error: unknown): boolean {
  return error instanceof Refusal || (error instanceof ChatFailure && error.permanent);
}

/** `sinceMs` is when the post could first have gone out. */
async function tryPost(actor: Actor, queued: QueuedPost, attempt: Attempt, sinceMs: number): Promise<Delivery> {
  const { host } = actor;
  const tenant = await loadTenant(host, actor.self.tenant);
  try {
    const adapter = await openChannel(host, tenant, queued.route);
    if (!(await sendPost(actor, adapter, queued, attempt))) return { retry: true, afterMs: 0 };
    return { retry: false, record: () => forgetProgress(actor, queued, attempt) };
  } catch (cause) {
    if (cause instanceof WindowClosed) throw cause;
    const error = hideSecrets(messageOf(cause), tenant);
    if (isPermanent(cause) || host.now() - sinceMs > channelsLimits.chatDeliveryMs)
      return giveUp(actor, queued, attempt, error);
    actor.log("warn", "chat.delayed", { channel: queued.route.channel, error });
    const askedMs = cause instanceof ChatFailure ? cause.retryAfterMs : undefined;
    const pauseMs = askedMs ?? backoffMs(host, attempt.number, 1000, channelsLimits.chatBackoffMs);
    return { retry: true, afterMs: Math.min(pauseMs, channelsLimits.chatDeliveryMs) };
  }
}

export const posting: Handlers = [
  postCourier.handle(async (actor, queued, attempt) => {
    const send = (sinceMs: number) => tryPost(actor, queued, attempt, sinceMs);
    // The tenant posts only templates, and answers to people who have just written.
    const mayWait = queued.route.channel === "whatsapp" && actor.self.address !== TENANT;
    return (mayWait ? sendInWindow(actor, queued, send) : send(queued.postedAtMs)).catch((error: unknown) => {
      if (error instanceof Refusal || error instanceof ChatFailure)
        return giveUp(actor, queued, attempt, error.message);
      throw error;
    });
  }),
];
