import { z } from "zod";

import type { Route } from "./route.ts";

/** All that Covey needs of one bot in one chat service. `test/channels/conformance.test.ts` holds each to it. */
export interface Adapter {
  /** Checks the request's signature, throwing a `Refusal` if it is wrong, and reads the event. */
  receive(request: EventRequest): Promise<Received>;
  download(attachment: Attachment): Promise<Response>;
  /** The messages that an answer in Markdown becomes: each well formed, short enough, and unable to ping a crowd. */
  render(markdown: string): string[];
  /** Gives the id of the new message. Like all that follow, it throws a `ChatFailure` if the service refuses. */
  send(place: Place, message: Outgoing): Promise<string>;
  edit(place: Place, messageId: string, message: Outgoing): Promise<void>;
  /** Posts a file as a message of its own. Without this method the person is told that the channel takes no files. */
  sendFile?(place: Place, file: OutgoingFile): Promise<void>;
  showTyping(place: Place): Promise<void>;
  /** For a service whose typing indicator would otherwise stay after the work is done. */
  hideTyping?(place: Place): Promise<void>;
  /** How soon the typing indicator must be shown again. */
  typingEveryMs: number;
  /** Gives the id of a new thread in the place's conversation. */
  createThread(place: Place, thread: { name: string; key: string }): Promise<string>;
  /** Registers the webhook and the commands as far as the service lets a program, and checks the credentials. */
  setup(plan: SetupPlan): Promise<SetupReport>;
}

export interface Transport {
  fetch: typeof fetch;
  now(): number;
}

export interface EventRequest {
  headers: Headers;
  body: string;
}

export interface Received {
  /** Absent for all that starts nothing: handshakes, edits, and what bots write. */
  message?: Incoming;
  /** The answer that the service expects, once the message is stored or turned away. */
  acknowledge(admitted: boolean): Response;
}

type ChatKind = "direct" | "group" | "channel";

/**
 * Its context has the `kind`, and as `spaceId` the Discord server or the Slack workspace. A typed place has none.
 * A stored route's also has the `conversationKey`, and as `senderId` the person whose message began the work.
 */
export type Place = Pick<Route, "to" | "threadId" | "context">;

/** A person's message, command or press of a button. */
export interface Incoming {
  /** The same for every copy of it that the service sends. */
  id: string;
  place: Place & { context: { kind: ChatKind } };
  /** The thread that an answer opens under this message, where that is the service's custom. */
  opensThread?: string;
  sender: { id: string; name?: string; roles?: string[] };
  /** Without the mention of the bot. */
  text: string;
  /** The message that it answers or forwards. That one's files are among the attachments. */
  quoted?: string;
  /** Who wrote that message. */
  quotedFrom?: string;
  /** Whether it mentions the bot, answers it, or is one of its commands or buttons. */
  addressed: boolean;
  /** It is in a thread, and counts as addressed if the bot already takes part there. */
  followsUp?: boolean;
  attachments: Attachment[];
  /** It may be one part of something, such as an album. What its sender writes in the next moment is joined to it. */
  moreMayFollow?: boolean;
  /** The service cut its text in the middle of a line, so the next part is joined with no line break. */
  isCut?: boolean;
}

export interface Attachment {
  name: string;
  mediaType?: string;
  bytes?: number;
  /** What the adapter needs to download it. It is stored, so it holds no credential. */
  ref: string;
}

/** A press arrives as a message with the text `command`, from whoever pressed. */
export interface Button {
  label: string;
  command: string;
}

export interface Outgoing {
  /** The same on every attempt, for the services that can drop a repeated send. */
  key: string;
  /** One of the texts that `render` gave. */
  text: string;
  buttons?: Button[];
}

export interface OutgoingFile {
  /** The same on every attempt. */
  key: string;
  name: string;
  /** Told by its name. */
  mediaType: string;
  bytes: Uint8Array;
}

export interface SetupPlan {
  /** The public address of this account's webhook. Without it, only the checks are made. */
  url?: string;
  commands: { name: string; description: string }[];
}

/** `todo` is a step that only a person can take. */
export const setupReportSchema = z.object({
  steps: z.array(z.object({ state: z.enum(["ok", "todo", "failed"]), text: z.string() })),
  manifest: z.any().optional(),
});
export type SetupReport = z.infer<typeof setupReportSchema>;
