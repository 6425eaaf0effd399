import { TENANT } from "../../../actor/address.ts";
import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import { once } from "../../../actor/receipts.ts";
import { textParts } from "../../../api/entries.ts";
import type { Accepted, CommandReply } from "../../../api/sessions.ts";
import { runCommand } from "../commands/command.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import { isBehind, publish } from "../publish.ts";
import type { Session } from "../session.ts";

export const say = defineCall<{ text: string; scope: string; idempotencyKey?: string }, Accepted | CommandReply>(
  "session.say",
);

export const saying: Handlers<Session> = [
  say.handle(async (session: Session, { text, scope, idempotencyKey }, by) => {
    assertOpen(session);
    const command = runCommand(session, { text, sender: { scope, by } }, idempotencyKey);
    if (command) return { reply: await command };
    const isListed = session.exists && !isBehind(session);
    const message = { role: "user" as const, parts: textParts(text), source: { kind: "user" as const } };
    const runId = session.db.group(() => {
      const accepted = once(session, idempotencyKey && `say/${idempotencyKey}`, () =>
        acceptMessage(session, { message }),
      );
      if (!isListed) publish(session);
      return accepted;
    });
    await session.sender.drained(TENANT);
    return { runId };
  }),
];
