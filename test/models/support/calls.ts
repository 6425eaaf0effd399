import { textParts } from "../../../src/api/entries.ts";
import { callModel } from "../../../src/models/call.ts";
import { resolveModel } from "../../../src/models/catalog.ts";
import { configSchema } from "../../support/config.ts";

export const IMAGE = { type: "image", mediaType: "image/png", base64: "iVBORw0KGgoAAAANSUhEUg==" };
export const LOOKUP = {
  name: "lookup",
  description: "Finds a city.",
  parameters: { type: "object", properties: { city: { type: "string" } } },
};

export const user = (text, source = { kind: "user" }) => ({ role: "user", parts: textParts(text), source });
export const assistant = (parts, model) => ({ role: "assistant", parts, model });
export const toolCall = (id, input = "{}", name = "lookup") => ({ type: "toolCall", id, name, input });
export const result = (callId, text, rest) => ({
  role: "tool",
  callId,
  name: "lookup",
  parts: textParts(text),
  isError: false,
  ...rest,
});

export function tenantWith(config = {}, rest = {}) {
  return { config: configSchema.parse(config), secrets: {}, granted: {}, allowPrivateUrls: true, ...rest };
}

export function ask(tenant, ref, request = {}, ai = undefined) {
  const defaults = {
    model: resolveModel(tenant, ref),
    agentId: "main",
    system: "Be brief.",
    messages: [user("Hello")],
    tools: [LOOKUP],
    maxOutputTokens: 4000,
    cacheKey: "conversation-1",
    signal: new AbortController().signal,
  };
  return callModel({ ...defaults, ...request }, { tenant, ai });
}
