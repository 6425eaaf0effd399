export const TOKEN = "bench-token-0123456789abcdef";

/** The one config that Covey and OpenClaw are both started with. */
export function benchConfig(modelUrl: string): object {
  const models = [{ id: "m", name: "m", contextWindow: 200_000, maxTokens: 4096 }];
  const subagents = { maxSpawnDepth: 1, maxChildrenPerAgent: 20, maxConcurrent: 1000 };
  const http = { endpoints: { chatCompletions: { enabled: true } } };
  return {
    agents: { defaults: { model: { primary: "mock/m" }, maxConcurrent: 100, subagents } },
    tools: { allow: ["sessions_spawn", "sessions_yield", "subagents"], toolSearch: false },
    models: { providers: { mock: { api: "openai-completions", baseUrl: modelUrl, apiKey: "mock-key", models } } },
    gateway: { auth: { mode: "token", token: TOKEN }, bind: "loopback", mode: "local", http },
  };
}
