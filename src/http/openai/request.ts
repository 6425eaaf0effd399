import type { ChatPart, ChatRequest } from "../../api/completions.ts";
import { type ContentPart, type Message, textOf, textParts } from "../../api/entries.ts";
import { defaultAgentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { assertAgent } from "../../objects/session/keys.ts";
import type { CompletionRequest } from "../../objects/session/requests/completion.ts";
import { Refusal } from "../../refusal.ts";

function invalid(message: string): Refusal {
  return new Refusal(400, "invalid_request", message);
}

/** Nothing where the request leaves the agent to the session's key or the default. */
export function agentNamedBy(config: Config, model: string): string | undefined {
  const match = /^(?:covey|openclaw)(?:[/:](.+))?$|^agent:(.+)$/.exec(model.trim().toLowerCase());
  if (!match) {
    const hint = `Use "covey" or "covey/${defaultAgentId(config)}"; the header x-openclaw-model picks the model behind it.`;
    throw new Refusal(404, "unknown_agent", `"model" names an agent, and "${model}" is none. ${hint}`);
  }
  const agentId = match[1] ?? match[2];
  if (agentId === undefined || agentId === "default") return undefined;
  assertAgent(config, agentId);
  return agentId;
}

function partOf({ type, text = "", image_url: image }: ChatPart): ContentPart[] {
  if (type === "text" || type === "input_text") return textParts(text);
  if (type === "refusal") return [];
  if (type !== "image_url")
    throw invalid(`A message part of type "${type.slice(0, 40)}" is not supported. Send text or image_url.`);
  const url = typeof image === "string" ? image : (image?.url ?? "");
  const [prefix, mediaType] = /^data:(image\/(?:png|jpeg|gif|webp));base64,/.exec(url) ?? [];
  const base64 = url.slice(prefix?.length);
  if (!mediaType || !base64 || /[^A-Za-z0-9+/=]/.test(base64)) {
    throw invalid("An image_url must be a base64 data: URL of a PNG, JPEG, GIF or WebP image.");
  }
  return [{ type: "image", mediaType, base64 }];
}

/** Splits the request into the new message, the history before it and the caller's instructions. */
export function readMessages(request: ChatRequest): Pick<CompletionRequest, "history" | "item"> {
  if (request.tools?.length || request.functions?.length) {
    throw invalid(
      "Covey runs its own tools, and takes none from the client. Leave out `tools`, or offer them by MCP (mcp.servers).",
    );
  }
  const history: Message[] = [];
  const instructions: string[] = [];
  for (const { role, content } of request.messages) {
    const parts = typeof content === "string" ? textParts(content) : (content ?? []).flatMap(partOf);
    if (role === "system" || role === "developer") instructions.push(textOf({ parts }));
    else if (role === "user") history.push({ role, parts, source: { kind: "user" } });
    else if (role === "assistant") history.push({ role, parts: textParts(textOf({ parts })) });
    else
      throw invalid(`A message with the role "${role}" belongs to the client's own tools, which Covey does not take.`);
  }
  const message = history.pop();
  if (message?.role !== "user") throw invalid("The last message must be the user's.");
  if (!message.parts.some((it) => it.type === "image" || it.text.trim())) throw invalid("The last message is empty.");
  const system = instructions.join("\n\n");
  if (system.length > limits.instructionChars)
    throw invalid(`The system messages have over ${limits.instructionChars} characters.`);
  const thinking = request.reasoning_effort === "none" ? "off" : (request.reasoning_effort ?? undefined);
  return { history, item: { message, instructions: system || undefined, thinking } };
}
