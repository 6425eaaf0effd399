import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import { once } from "../../../actor/receipts.ts";
import { textParts } from "../../../api/entries.ts";
import type { Accepted, CommandReply } from "../../../api/sessions.ts";
import { runCommand } from "../commands/command.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";

export const say = defineCall<{ text: string; scope: string; idempotencyKey?: string }, Accepted | CommandReply>(
  "session.say",
);

export const saying: Handlers<Session> = [
  say.handle(async (session: Session, { text, scope, idempotencyKey }) => {
    assertOpen(session);
    const command = runCommand(session, { text, sender: { scope } }, idempotencyKey);
    if (command) return { reply: await command };
    const runId = once(session, idempotencyKey && `say/${idempotencyKey}`, () =>
      acceptMessage(session, { message: { role: "user", parts: textParts(text), source: { kind: "user" } } }),
    );
    await publishNow(session);
    return { runId };
  }),
];
