import { startServer } from "../../net/server.ts";
import { anthropic } from "../../support/providers/anthropic.ts";
import { compatible } from "../../support/providers/chat.ts";
import { google } from "../../support/providers/google.ts";
import { chat, responses } from "../../support/providers/openai.ts";
import { ollama, openrouter, workersAi } from "../../support/providers/others.ts";
import { judge } from "../../support/providers/verdict.ts";

export function protocolOf({ api, ref }) {
  if (api === "openai-completions") return { openai: chat, openrouter }[ref.split("/")[0]] ?? compatible;
  return {
    "anthropic-messages": anthropic,
    "openai-responses": responses,
    "google-generative-ai": google,
    "workers-ai": workersAi,
    ollama,
  }[api];
}

/** A server that refuses what the provider of its `wire` would, and leaves any other request to its `respond`. */
export async function startProvider(wire) {
  const server = await startServer((response, request) => {
    const message = judge(protocolOf(server.wire), request);
    if (message) response.writeHead(400).end(JSON.stringify({ error: { type: "invalid_request_error", message } }));
    return !message;
  });
  return Object.assign(server, { wire });
}
