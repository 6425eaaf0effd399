import { TENANT } from "../../../actor/address.ts";
import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import { once, readReceipt } from "../../../actor/receipts.ts";
import type { Attachment } from "../../../api/attachments.ts";
import { textParts } from "../../../api/entries.ts";
import type { Accepted, CommandReply } from "../../../api/sessions.ts";
import { Refusal } from "../../../refusal.ts";
import { fileParts, openFiles } from "../attachments.ts";
import { runCommand } from "../commands/command.ts";
import { parseCommand } from "../commands/parse.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import { isBehind, publish } from "../publish.ts";
import type { Session } from "../session.ts";

export const say = defineCall<
  { text: string; attachments?: Attachment[]; scope: string; idempotencyKey?: string },
  Accepted | CommandReply
>("session.say");

export const sessionExists = defineCall<void, boolean>("session.exists");

function assertNoCommand(session: Session, text: string): void {
  const name = parseCommand(text)?.name;
  if (name && session.parts.commands.some(({ names }) => names.includes(name)))
    throw new Refusal(400, "invalid_request", `The command /${name} takes no attachments. Send them in a message.`);
}

export const saying: Handlers<Session> = [
  sessionExists.handle((session: Session) => session.exists),

  say.handle(async (session: Session, { text, attachments = [], scope, idempotencyKey }, by) => {
    assertOpen(session);
    if (attachments.length > 0) assertNoCommand(session, text);
    const command = runCommand(session, { text, sender: { scope, by } }, idempotencyKey);
    if (command) return { reply: await command };
    const key = idempotencyKey && `say/${idempotencyKey}`;
    const files =
      attachments.length > 0 && !(key && readReceipt(session, key)) ? await openFiles(session, attachments) : [];
    const isListed = session.exists && !isBehind(session);
    const runId = session.db.group(() => {
      const accepted = once(session, key, () => {
        const parts = [...(text.trim() ? textParts(text) : []), ...fileParts(session, files)];
        return acceptMessage(session, { message: { role: "user", parts, source: { kind: "user" } } });
      });
      if (!isListed) publish(session);
      return accepted;
    });
    await session.sender.drained(TENANT);
    return { runId };
  }),
];
