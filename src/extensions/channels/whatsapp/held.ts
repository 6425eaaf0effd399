// A post that comes after WhatsApp's window has closed stays at the head of its queue until the person writes again.

import type { Actor } from "../../../actor/actor.ts";
import { keyOf, TENANT } from "../../../actor/address.ts";
import type { Delivery, Handlers } from "../../../actor/handlers.ts";
import { defineMemory } from "../../../actor/memory.ts";
import { OUTSIDE } from "../../../actor/sender.ts";
import { channelsLimits } from "../limits.ts";
import { type QueuedPost, queueOf } from "../post.ts";
import { ChatFailure } from "../service.ts";
import { WindowClosed } from "./news.ts";
import { checkWindow, windowOpened } from "./protocol.ts";

/** A held post is looked at this often, so that it notices a changed config. */
const REVIEW_MS = 24 * 3_600_000;

/** Counts the openings. One can arrive between a look at the window and the pause that follows from it. */
const openings = defineMemory(() => ({ count: 0 }));

function resume(actor: Actor, queue: string): void {
  actor.sender.outbox.postpone(OUTSIDE + queue, actor.host.now());
}

/**
 * Calls `send` if the window is open, with the time since which the post could have gone out. Otherwise the post
 * waits. It throws a permanent `ChatFailure` for one that is not worth waiting for.
 */
export async function sendInWindow(
  actor: Actor,
  post: QueuedPost,
  send: (sinceMs: number) => Promise<Delivery>,
  refusedAfterMs?: number,
): Promise<Delivery> {
  const { route, aside, postedAtMs } = post;
  const { address } = actor.self;
  const queue = queueOf(route, aside);
  const leftMs = aside ? 0 : postedAtMs + channelsLimits.chatHeldMs - actor.host.now();
  const waiter = leftMs > 0 ? { address, queue, sessionKey: keyOf(address), user: actor.user?.id } : undefined;
  const seen = openings(actor).count;
  const wroteAtMs = await actor.ask(TENANT, checkWindow, { route, waiter, refusedAfterMs });
  if (wroteAtMs !== undefined) {
    try {
      return await send(Math.max(postedAtMs, wroteAtMs));
    } catch (error) {
      if (!(error instanceof WindowClosed)) throw error;
      return sendInWindow(actor, post, send, wroteAtMs);
    }
  }
  if (!waiter)
    throw new ChatFailure("WhatsApp's 24-hour window is closed, and the person has not written.", { permanent: true });
  actor.log("info", "chat.held", { channel: route.channel });
  return {
    retry: true,
    afterMs: Math.min(leftMs, REVIEW_MS),
    record: () => openings(actor).count !== seen && resume(actor, queue),
  };
}

export const heldPosts: Handlers = [
  windowOpened.handle((actor, { queue }) => {
    openings(actor).count++;
    resume(actor, queue);
  }),
];
