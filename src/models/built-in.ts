import type { SupportedApi } from "../config/sections/models.ts";

export interface BuiltInProvider {
  api: SupportedApi;
  baseUrl: string;
  /** The tenant's secret that holds the key. */
  secret: string;
  /** The model of a tenant that has set the key and named none. Absent where the provider works without a key. */
  defaultModel?: string;
  /** Sizes that the provider's current models all reach. The config and the price list come first. */
  contextWindow: number;
  maxTokens: number;
}

/** In the order in which their keys choose the default model. */
export const BUILT_IN: ReadonlyMap<string, BuiltInProvider> = new Map(
  Object.entries<BuiltInProvider>({
    anthropic: {
      api: "anthropic-messages",
      baseUrl: "https://api.anthropic.com",
      secret: "ANTHROPIC_API_KEY",
      defaultModel: "claude-sonnet-5-5",
      contextWindow: 200_000,
      maxTokens: 32_000,
    },
    openai: {
      api: "openai-responses",
      baseUrl: "https://api.openai.com/v1",
      secret: "OPENAI_API_KEY",
      defaultModel: "gpt-5.6",
      contextWindow: 128_000,
      maxTokens: 16_384,
    },
    google: {
      api: "google-generative-ai",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      secret: "GEMINI_API_KEY",
      defaultModel: "gemini-3.8-flash",
      contextWindow: 1_000_000,
      maxTokens: 32_000,
    },
    openrouter: {
      api: "openai-completions",
      baseUrl: "https://openrouter.ai/api/v1",
      secret: "OPENROUTER_API_KEY",
      defaultModel: "openrouter/auto",
      contextWindow: 128_000,
      maxTokens: 16_384,
    },
    ollama: {
      api: "ollama",
      baseUrl: "http://127.0.0.1:11434",
      secret: "OLLAMA_API_KEY",
      contextWindow: 32_768,
      maxTokens: 8_192,
    },
  }),
);
