import { parseCommand } from "../objects/session/commands/parse.ts";
import { type AppContext, admitWork } from "./kit.ts";
import { notForTokens } from "./users.ts";

/** A tenant that is full or over its rate must still be able to stop its work. */
export function isStop(text: string): boolean {
  return parseCommand(text)?.name === "stop";
}

function assertTokenMayUse(c: AppContext, text: string): void {
  const { name = "", rest = "" } = parseCommand(text) ?? {};
  const command = c.var.extensions.commands.find(({ names }) => names.includes(name));
  if (!command) return;
  const { forTokens } = command;
  if (!(typeof forTokens === "function" ? forTokens(rest) : forTokens)) throw notForTokens(`use this /${name} command`);
}

export function admitText(c: AppContext, text: string): void {
  if (c.var.token) assertTokenMayUse(c, text);
  if (!isStop(text)) admitWork(c);
}
