import type { Address } from "../actor/address.ts";
import { parseCommand } from "../objects/session/commands/parse.ts";
import { sessionExists } from "../objects/session/requests/say.ts";
import { type AppContext, admitWork, askObject } from "./kit.ts";

/** A tenant that is full or over its rate must still be able to stop its work. */
export function isStop(text: string): boolean {
  return parseCommand(text)?.name === "stop";
}

/** A stop is free only in a session that exists. Anywhere else it stops nothing, and would make a new object. */
export async function admitText(c: AppContext, text: string, session: Address | undefined): Promise<void> {
  // A session that cannot say so, as during a deploy, must still get its stop.
  const isFree = session && isStop(text) && (await askObject(c, session, sessionExists, undefined).catch(() => true));
  if (!isFree) admitWork(c);
}
