import type { UserMessage } from "../../api/entries.ts";
import type { Route } from "../../api/route.ts";
import { fileParts } from "../../objects/session/attachments.ts";
import { acceptMessage } from "../../objects/session/control.ts";
import type { OpenedFile } from "../../objects/session/files.ts";
import type { Session } from "../../objects/session/session.ts";
import { refusalsToChat } from "./post.ts";

/** The files stay apart until the message is in the session that answers it, where `read_more` will look for them. */
export interface ChatMessage {
  message: UserMessage;
  files?: OpenedFile[];
  route: Route;
}

export function acceptFromChat(session: Session, { message, files = [], route }: ChatMessage): void {
  refusalsToChat(session, route, () => {
    const parts = [...message.parts, ...fileParts(session, files)];
    acceptMessage(session, { message: { ...message, parts }, route });
  });
}
