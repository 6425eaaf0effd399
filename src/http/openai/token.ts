import type { ChatRequest } from "../../api/completions.ts";
import type { AppContext } from "../context.ts";
import { assertTokenFields, notForTokens } from "../users.ts";
import { SAMPLING_FIELDS } from "./settings.ts";

/** `model` is among them, since it names an agent. */
const TOKEN_FIELDS = ["model", "messages", "stream", "stream_options", "user", "n", ...Object.values(SAMPLING_FIELDS)];

/** A user's token chooses no model, prompt, tools or budget. */
export function assertTokenMayAsk(c: AppContext, body: ChatRequest): void {
  if (!c.var.token) return;
  assertTokenFields(c, body, TOKEN_FIELDS);
  if (c.req.header("x-openclaw-model")) throw notForTokens("set x-openclaw-model");
  if (body.messages.some(({ role }) => role === "system" || role === "developer"))
    throw notForTokens("send a system message");
}
