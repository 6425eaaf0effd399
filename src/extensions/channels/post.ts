import type { Actor } from "../../actor/actor.ts";
import { loadTenant } from "../../actor/configured-actor.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import { type Attempt, type Delivery, defineCourier, defineHook, type Handlers } from "../../actor/handlers.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { backoffMs } from "../../actor/time.ts";
import type { Adapter, Button } from "../../api/adapter.ts";
import type { Route } from "../../api/route.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { ChatPost } from "../../objects/session/chat.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { channelsLimits } from "./limits.ts";
import { openChannel } from "./open.ts";
import { ChatFailure } from "./service.ts";

interface QueuedPost extends ChatPost {
  route: Route;
  postedAtMs: number;
}

/** A post has been given up, in the transaction that takes it out of the outbox. */
export const postFailed = defineHook<{ post: ChatPost; route: Route; error: string }>("chat.postFailed");

const courier = defineCourier<QueuedPost>("chat.post");
/** Oldest first. */
const editable = defineCell<[key: string, messageIds: string[]][]>("chat.editable");

/** Stores a message for a chat with the open transaction. Those of one object to one place keep their order. */
export function postToChat(actor: Actor, route: Route, post: ChatPost): void {
  checkButtons(post.buttons ?? []);
  const end = wholeCharacters(post.text, channelsLimits.chatAnswerChars);
  const cut = post.text.length - end;
  const text = cut > 0 ? `${post.text.slice(0, end)}\n\n[${cut} more characters are in the transcript.]` : post.text;
  actor.post(queueOf(route, post.aside), courier, { ...post, text, route, postedAtMs: actor.host.now() });
}

/** Whether a post with `aside`, such as a progress edit, still waits to go to this place. */
export function hasAsideWaiting(actor: Actor, route: Route): boolean {
  return actor.sender.outbox.next(OUTSIDE + queueOf(route, true), 0, 1).length > 0;
}

/** Runs `work` in the open transaction. If it refuses, the chat is told why, and nothing is undone. */
export function refusalsToChat(actor: Actor, route: Route, work: () => unknown): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    postToChat(actor, route, { text: error.message });
  }
}

function checkButtons(buttons: Button[]): void {
  const { chatButtons, chatButtonCommandBytes } = channelsLimits;
  const tooLong = buttons.some(({ command }) => new TextEncoder().encode(command).length > chatButtonCommandBytes);
  if (buttons.length <= chatButtons && !tooLong) return;
  const message = `A message takes ${chatButtons} buttons, each with a command of up to ${chatButtonCommandBytes} bytes.`;
  throw new Refusal(400, "invalid_buttons", message);
}

function queueOf({ channel, accountId, to, threadId }: Route, aside = false): string {
  return [aside ? "aside" : "chat", channel, accountId, to, threadId].join("/");
}

/** How many of a post's messages have gone out, so that a retry goes on from there. */
function progressOf(attempt: Attempt): Cell<number> {
  return defineCell(`chat.sent/${attempt.id}`);
}

function remember(actor: Actor, key: string, messageIds: string[]): void {
  const others = (actor.db.get(editable) ?? []).filter(([known]) => known !== key);
  actor.db.set(editable, [...others.slice(1 - channelsLimits.chatEditableMessages), [key, messageIds]]);
}

async function sendInParts(actor: Actor, adapter: Adapter, queued: QueuedPost, attempt: Attempt): Promise<void> {
  const { route, editKey, buttons } = queued;
  const key = editKey && `${queueOf(route)}/${editKey}`;
  const ids = [...((key && new Map(actor.db.get(editable)).get(key)) || [])];
  const texts = adapter.render(queued.text);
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
    if (index < count - 1) actor.db.set(progressOf(attempt), index + 1);
  }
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
      actor.db.set(progressOf(attempt), undefined);
      actor.emit(postFailed, { post, route, error });
    },
  };
}

export const posting: Handlers = [
  courier.handle(async (actor, queued, attempt) => {
    const tenant = await loadTenant(actor.host, actor.self.tenant);
    try {
      const adapter = await openChannel(actor.host, tenant, queued.route);
      await sendInParts(actor, adapter, queued, attempt);
      return { retry: false, record: () => actor.db.set(progressOf(attempt), undefined) };
    } catch (error) {
      return failed(actor, tenant, queued, attempt, error);
    }
  }),
];
