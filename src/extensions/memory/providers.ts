import type { SearchSettings } from "./config.ts";

interface Provider {
  model?: string;
  /** These two are for a provider that is not among Covey's built-in ones. */
  baseUrl?: string;
  secret?: string;
  /** Its name for OpenAI's `dimensions`, which it refuses. */
  sizeField?: string;
  /** Passages in one request, where `USUAL_BATCH` is too many. */
  batch?: number;
}

/** Google takes at most 100 passages in one request. */
export const USUAL_BATCH = 64;

/** The providers of embeddings that need no entry in `models.providers`, with OpenClaw's default models. */
export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    openai: { model: "text-embedding-3-small" },
    google: { model: "gemini-embedding-001" },
    ollama: { model: "nomic-embed-text" },
    openrouter: {},
    mistral: {
      model: "mistral-embed",
      baseUrl: "https://api.mistral.ai/v1",
      secret: "MISTRAL_API_KEY",
      sizeField: "output_dimension",
      // It takes 16,384 tokens in one request, and in some scripts each character is a token.
      batch: 16,
    },
    voyage: {
      model: "voyage-4-large",
      baseUrl: "https://api.voyageai.com/v1",
      secret: "VOYAGE_API_KEY",
      sizeField: "output_dimension",
    },
    "openai-compatible": {},
  }),
);

/** Providers that OpenClaw runs in its own process, or signs in to in a way of their own. */
export const UNSUPPORTED_PROVIDERS = ["local", "bedrock", "github-copilot"];

/** The provider's name as `models.providers` has it, unless the search is by keywords alone. */
export function providerName({ provider = "none" }: SearchSettings): string | undefined {
  if (provider === "none" || UNSUPPORTED_PROVIDERS.includes(provider)) return undefined;
  return provider === "gemini" ? "google" : provider === "auto" ? "openai" : provider;
}
