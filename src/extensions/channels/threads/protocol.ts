import { defineCall, defineMessage } from "../../../actor/handlers.ts";
import type { Route } from "../../../api/route.ts";
import type { Candidate } from "../../../objects/session/subagents/parent/targets.ts";
import type { ChatMessage } from "../accept.ts";

// A binding lives in the thread's own session. The bound session and its requester each keep a note of it.

export interface BindingRequest {
  route: Route;
  /** The session that the thread's messages go to. */
  targetKey: string;
  /** The bound session's requester. */
  ownerKey: string;
  name: string;
}

/** From the bound session to the thread's: it has taken the thread. */
export const bound = defineMessage<BindingRequest>("thread.bound");
/** From the bound session to the thread's: it has spoken there, or has left, with words for the people there. */
export const spoke = defineMessage<void>("thread.spoke");
export const left = defineMessage<{ notice: string }>("thread.left");

/** From a thread's session to the bound one. */
export const followedUp = defineMessage<ChatMessage>("thread.followedUp");
export const released = defineMessage<void>("thread.released");

/** From the bound session to its requester. */
export const threadChanged = defineMessage<{ threadId?: string }>("thread.changed");

/** The name of a sub-agent that may be bound from this chat and session, or nothing. */
export const readBindable = defineCall<{ route: Route; sessionKey: string }, string | undefined>("thread.bindable");
/** The children that a session lists, which `/focus` in one of its threads may name. */
export const readChildren = defineCall<void, Candidate[]>("thread.children");
export const focusOn = defineCall<{ route: Route }, void>("thread.focus");
