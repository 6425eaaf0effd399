import type { Button } from "../../api/adapter.ts";
import type { Destination, Route } from "../../api/route.ts";
import type { AllowDeny, Config } from "../../config/schema.ts";
import type { Session, Turn } from "./session.ts";
import type { Run } from "./state.ts";
export interface ChatPost {
  /** Markdown. */
  text: string;
  /** They go under the last message that the text becomes. */
  buttons?: Button[];
  /** A later post with the same key, to the same place, replaces this one. */
  editKey?: string;
  /** It waits in a queue of its own, so that no answer ever waits behind it. */
  aside?: true;
  /** The runs whose results this passes on. */
  runIds?: string[];
  /** The child whose own words these are. Only then do `MEDIA:` lines send files, and only files that it may read. */
  filesOf?: FileRights & { sessionKey: string };
}

export interface FileRights {
  /** Why the session may send no files. */
  forbidden?: string;
}

/** What a session needs of chat services. The extension `channels` provides it. */
export interface Chat {
  /** Stores a message for a chat with the open transaction. */
  post(session: Session, route: Route, post: ChatPost): void;
  /** Sends the session's words, free of control tokens, to `route` or else to its thread. */
  reply(session: Session, text: string, route?: Route, run?: Run): void;
  /** Nothing, if the session's answer names no file to send. */
  fileRights(session: Session, answer: string): FileRights | undefined;
  /** The route that a destination means. It throws a `Refusal` if there is none. */
  resolve(config: Config, named: Destination, current: Route | undefined): Route;
  /** The direct chat of the person whom the config names as its owner. */
  owner(config: Config): Destination | undefined;
  /** The allow and deny lists for work that came from this chat. */
  toolPolicies(config: Config, route: Route): AllowDeny[];
  threads: Threads;
}

/** An end user's work posts only to the chat that it came from, since another may be another user's. */
export function keepsToOwnChat({ user, config }: Session): boolean {
  return user !== undefined && !config.users?.anyChat;
}

/** Chat threads that are bound to sub-agents. */
export interface Threads {
  /** Why a spawn from this chat cannot have a thread, if that is so. */
  whyNoSpawn(config: Config, chat: Route | undefined): string | undefined;
  /** Whether the child of such a spawn starts on its requester's transcript, where the spawn does not say. */
  forksByDefault(config: Config, chat: Route): boolean;
  /** In the child: makes the thread that its spawn asked for. */
  open(session: Session, turn: Turn, request: ThreadRequest): Promise<void>;
  /** The thread that is bound to the session. With `forOneRun`, the binding ends with its task. */
  of(session: Session): { route: Route; forOneRun: boolean } | undefined;
  bind(session: Session, route: Route, forOneRun: boolean): void;
  /** Ends a binding whose task has ended. */
  leave(session: Session): void;
}

/** A thread that has not been made yet. A spawn never waits, so the child makes it. */
export interface ThreadRequest {
  chat: Route;
  forOneRun: boolean;
  failures: number;
}
