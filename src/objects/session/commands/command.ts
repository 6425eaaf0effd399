import { once, readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import { type Caller, TOKEN_CALLER } from "../../../api/audit.ts";
import { type ContentPart, type Source, textParts } from "../../../api/entries.ts";
import type { Route } from "../../../api/route.ts";
import { Refusal } from "../../../refusal.ts";
import { acceptMessage } from "../control.ts";
import type { InboxItem } from "../inbox.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import { parseCommand } from "./parse.ts";
export interface CommandInput {
  text: string;
  route?: Route;
  /** The message that it answers in a chat, as a note for the model. */
  quote?: string;
  /** Who typed it: a person in a chat, or the holder of a key with this scope. They have been authorised. */
  sender: { id: string; name?: string; channel: string } | { scope: string; by?: Caller };
  /** The same when the command is sent again. */
  key?: string;
  /** For a caller who waits for the model's answer. It runs in the transaction of `askModel`. */
  started?(runId: string): void;
}

export interface Command {
  names: readonly string[];
  /** Its forms, as `/help`, the chats' menus and the manual show them. */
  help: readonly (readonly [usage: string, effect: string])[];
  /** Whether the holder of an end user's token may use it. It must choose no model, prompt, tools or budget. */
  forTokens?: boolean | ((rest: string) => boolean);
  /** Gives the reply, in Markdown. `rest` is what was typed after the name. A `Refusal` becomes the reply. */
  run(session: Session, rest: string, input: CommandInput): string | Promise<string>;
}

export function typedBy({ sender }: CommandInput): Caller | undefined {
  return "scope" in sender ? sender.by : `${sender.channel}:${sender.id}`;
}

/** Gives the model a message in the name of the command's sender, at most once for a key. */
export function askModel(
  session: Session,
  { sender, route, quote, key, started }: CommandInput,
  parts: ContentPart[],
  choice: Pick<InboxItem, "model" | "thinking"> = {},
): void {
  const { full, suspended } = session.tenant;
  if (full || suspended) throw new Refusal(429, "over_quota", full ?? "This service is suspended.");
  const source: Source = { kind: "user", ...("id" in sender && { senderId: sender.id, senderName: sender.name }) };
  once(session, key && `command.message/${key}`, () => {
    const message = { role: "user" as const, parts: quote ? [...parts, ...textParts(quote)] : parts, source };
    const runId = acceptMessage(session, { message, route, ...choice });
    started?.(runId);
    return runId;
  });
}

/** It is checked here, and not by each route, so that no form of request can carry a command past it. */
function assertMayUse({ forTokens }: Command, name: string, rest: string, input: CommandInput): void {
  const isToken = "scope" in input.sender && input.sender.by?.startsWith(TOKEN_CALLER);
  if (!isToken || (typeof forTokens === "function" ? forTokens(rest) : forTokens)) return;
  throw new Refusal(403, "forbidden", `A user's token cannot use this /${name} command.`);
}

/** Runs the text if it is a command, at most once for a key. */
export function runCommand(session: Session, input: CommandInput, key?: string): Promise<string> | undefined {
  const { name = "", rest = "" } = parseCommand(input.text) ?? {};
  const command = session.parts.commands.find(({ names }) => names.includes(name));
  if (!command) return undefined;
  assertMayUse(command, name, rest, input);
  const known = key && readReceipt<string>(session, `command/${key}`);
  return known ? Promise.resolve(known.value) : execute(session, command, rest, { ...input, key });
}

async function execute(session: Session, command: Command, rest: string, input: CommandInput): Promise<string> {
  const remember = (reply: string): unknown => input.key && writeReceipt(session, `command/${input.key}`, reply);
  let text: string;
  try {
    // A reply that is ready at once is stored with the command's effect, so that no crash can come between them.
    text = await session.db.transact(() => {
      const reply = command.run(session, rest, input);
      if (typeof reply === "string") remember(reply);
      return { reply };
    }).reply;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    text = error.message;
  }
  remember(text);
  await publishNow(session);
  return text;
}
