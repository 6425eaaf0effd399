import type { Actor } from "../../actor/actor.ts";
import { defineCourier, defineHook } from "../../actor/handlers.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import type { Button } from "../../api/adapter.ts";
import type { Route } from "../../api/route.ts";
import type { ChatPost } from "../../objects/session/chat.ts";
import { Refusal } from "../../refusal.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { channelsLimits } from "./limits.ts";
import type { KeptFile } from "./media/outgoing.ts";

/** Only a session posts files. */
export interface Post extends ChatPost {
  files?: KeptFile[];
  /** Names files that are still being fetched from the workspace, which a transaction cannot wait for. */
  promised?: string;
  /** In place of a text: the account's template. */
  isTemplate?: true;
}

export interface QueuedPost extends Post {
  route: Route;
  postedAtMs: number;
}

/** A post has been given up, in the transaction that takes it out of the outbox. */
export const postFailed = defineHook<{ post: ChatPost; route: Route; error: string }>("chat.postFailed");

export const postCourier = defineCourier<QueuedPost>("chat.post");

/** Stores a message for a chat with the open transaction. Those of one object to one place keep their order. */
export function postToChat(actor: Actor, route: Route, post: Post): void {
  checkButtons(post.buttons ?? []);
  const end = wholeCharacters(post.text, channelsLimits.chatAnswerChars);
  const cut = post.text.length - end;
  const text = cut > 0 ? `${post.text.slice(0, end)}\n\n[${cut} more characters are in the transcript.]` : post.text;
  actor.post(queueOf(route, post.aside), postCourier, { ...post, text, route, postedAtMs: actor.host.now() });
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

export function queueOf({ channel, accountId, to, threadId }: Route, aside = false): string {
  return [aside ? "aside" : "chat", channel, accountId, to, threadId].join("/");
}
