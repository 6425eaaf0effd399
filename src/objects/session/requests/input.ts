import type { Attachment } from "../../../api/attachments.ts";
import { type Message, toolCallsOf } from "../../../api/entries.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { Refusal } from "../../../refusal.ts";
import { fileParts, openFiles } from "../attachments.ts";
import type { OpenedFile } from "../files.ts";
import { bounded } from "../outputs.ts";
import type { Session } from "../session.ts";
import { findClientCall } from "../tools/client-tools.ts";

/** A message that a client has sent. A tool's result has an empty `name` if the request does not hold its call. */
export type InputMessage = Message & { files?: Attachment[] };

export type OpenedFiles = Map<InputMessage, OpenedFile[]>;

/** The files of all messages are opened together, so that they share one limit. */
export async function openFilesOf(session: Session, messages: InputMessage[]): Promise<OpenedFiles> {
  const carriers = messages.filter(({ files }) => files?.length);
  const opened =
    carriers.length > 0
      ? await openFiles(
          session,
          carriers.flatMap(({ files = [] }) => files),
        )
      : [];
  return new Map(carriers.map((message) => [message, opened.splice(0, message.files?.length)]));
}

/** The message as the transcript is to hold it. Call it in the transaction that stores it. */
export function toStored<M extends InputMessage>(session: Session, given: M, opened: OpenedFiles): M {
  const { files: _, ...message } = given;
  const parts = given.parts.map((part) =>
    given.role === "tool" && part.type === "text"
      ? { ...part, text: bounded(session, hideSecrets(part.text, session.tenant)) }
      : part,
  );
  return { ...message, parts: [...parts, ...fileParts(session, opened.get(given) ?? [])] } as M;
}

/** A result of one of this session's calls gets the provider's id, under which the transcript has that call. */
export function withOwnCallIds<M extends InputMessage>(session: Session, messages: M[]): M[] {
  const given = new Set(messages.flatMap((it) => (it.role === "assistant" ? toolCallsOf(it) : [])).map(({ id }) => id));
  return messages.map((message) => {
    if (message.role !== "tool" || given.has(message.callId)) return message;
    const call = findClientCall(session, message.callId);
    if (call) return { ...message, callId: call.id, name: call.name };
    if (message.name) return message;
    throw new Refusal(400, "invalid_request", `No tool call has the id ${message.callId} in this conversation.`);
  });
}
