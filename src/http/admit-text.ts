import { parseCommand } from "../objects/session/commands/parse.ts";
import { type AppContext, admitWork } from "./kit.ts";

/** A tenant that is full or over its rate must still be able to stop its work. */
export function isStop(text: string): boolean {
  return parseCommand(text)?.name === "stop";
}

export function admitText(c: AppContext, text: string): void {
  if (!isStop(text)) admitWork(c);
}
