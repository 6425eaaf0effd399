// Sends a stored post: its text, in as many messages as the service needs, and then its files.

import type { Actor } from "../../actor/actor.ts";
import { loadTenant } from "../../actor/configured-actor.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import type { Attempt, Delivery, Handlers } from "../../actor/handlers.ts";
import { backoffMs } from "../../actor/time.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import type { ChatAdapter } from "./adapter.ts";
import { channelsLimits } from "./limits.ts";
import { linksTo } from "./media/links.ts";
import { forgetFiles, uploadFiles, withFilesKept } from "./media/upload.ts";
import { openChannel } from "./open.ts";
import { postCourier, postFailed, type QueuedPost, queueOf } from "./post.ts";
import { ChatFailure } from "./service.ts";

/** Oldest first. */
const editable = defineCell<[key: string, messageIds: string[]][]>("chat.editable");

/** How many of a post's messages have gone out, so that a retry goes on from there. */
function progressOf(attempt: Attempt): Cell<number> {
  return defineCell(`chat.sent/${attempt.id}`);
}

function forgetProgress(actor: Actor, attempt: Attempt): void {
  actor.db.set(progressOf(attempt), undefined);
  forgetFiles(actor, attempt);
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
  const queued = stored.paths ? await withFilesKept(session, stored, attempt) : stored;
  const { route, files = [] } = queued;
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

function failed(actor: Actor, tenant: TenantSnapshot, queued: QueuedPost, attempt: Attempt, cause: unknown): Delivery {
  const { route, postedAtMs, ...post } = queued;
  const error = hideSecrets(messageOf(cause), tenant);
  const failure = cause instanceof ChatFailure ? cause : undefined;
  const isFinal =
    failure?.permanent || cause instanceof Refusal || actor.host.now() - postedAtMs > channelsLimits.chatDeliveryMs;
  actor.log(isFinal ? "error" : "warn", isFinal ? "chat.undelivered" : "chat.delayed", {
    channel: route.channel,
    error,
  });
  if (!isFinal) {
    const pauseMs = failure?.retryAfterMs ?? backoffMs(actor.host, attempt.number, 1000, channelsLimits.chatBackoffMs);
    return { retry: true, afterMs: Math.min(pauseMs, channelsLimits.chatDeliveryMs) };
  }
  return {
    retry: false,
    record() {
      forgetProgress(actor, attempt);
      actor.emit(postFailed, { post, route, error });
    },
  };
}

export const posting: Handlers = [
  postCourier.handle(async (actor, queued, attempt) => {
    const tenant = await loadTenant(actor.host, actor.self.tenant);
    try {
      const adapter = await openChannel(actor.host, tenant, queued.route);
      if (!(await sendPost(actor, adapter, queued, attempt))) return { retry: true, afterMs: 0 };
      return { retry: false, record: () => forgetProgress(actor, attempt) };
    } catch (error) {
      return failed(actor, tenant, queued, attempt, error);
    }
  }),
];
