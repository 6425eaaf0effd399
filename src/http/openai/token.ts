import type { AppContext } from "../context.ts";
import { assertTokenFields, notForTokens } from "../users.ts";
import type { Conversation } from "./conversation.ts";
import { SAMPLING_FIELDS } from "./settings.ts";

/** `model` is among them, since it names an agent. */
const TOKEN_FIELDS = ["model", "stream", "user", ...Object.values(SAMPLING_FIELDS)];

/** A user's token chooses no model, prompt, tools or budget. `fields` are the route's own that it may send. */
export function assertTokenMayAsk(c: AppContext, body: object, fields: string[], conversation: Conversation): void {
  if (!c.var.token) return;
  // Some SDKs send an empty list for what they do not use.
  const given = Object.entries(body).filter(([, value]) => !Array.isArray(value) || value.length > 0);
  assertTokenFields(c, Object.fromEntries(given), [...TOKEN_FIELDS, ...fields]);
  if (c.req.header("x-openclaw-model")) throw notForTokens("set x-openclaw-model");
  if (conversation.isPrivileged) throw notForTokens("send a system message, or a tool's call or result");
}
