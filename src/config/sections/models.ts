import { z } from "zod";
import { group } from "../keys.ts";

const tokens = z.int().positive().optional();
const usdPerMillion = z.number().min(0);

/** Where a server differs from the protocol that it speaks. */
const compat = z.object({
  supportsTools: z.boolean().optional(),
  supportsReasoningEffort: z.boolean().optional(),
  supportsUsageInStreaming: z.boolean().optional(),
  supportsPromptCacheKey: z.boolean().optional(),
  requiresAssistantAfterToolResult: z.boolean().optional(),
  maxTokensField: z.enum(["max_tokens", "max_completion_tokens"]).optional(),
  reasoningEffortMap: z.record(z.string(), z.string()).optional(),
});

const SUPPORTED_APIS = [
  "openai-completions",
  "openai-responses",
  "anthropic-messages",
  "google-generative-ai",
  "ollama",
  "workers-ai",
] as const;
export type SupportedApi = (typeof SUPPORTED_APIS)[number];

/** A file that has such a provider still loads. A call to one of its models fails and says why. */
const OTHER_OPENCLAW_APIS = [
  "openai-chatgpt-responses",
  "openai-codex-responses",
  "azure-openai-responses",
  "google-vertex",
  "github-copilot",
  "bedrock-converse-stream",
  "pi-messages",
] as const;

const api = z.enum([...SUPPORTED_APIS, ...OTHER_OPENCLAW_APIS]).optional();

const model = z.object({
  id: z.string().min(1),
  name: z.string().optional(),
  api,
  reasoning: z.boolean().optional(),
  input: z.array(z.string()).optional(),
  contextWindow: tokens,
  contextTokens: tokens,
  maxTokens: tokens,
  cost: group({
    input: usdPerMillion,
    output: usdPerMillion,
    cacheRead: usdPerMillion.optional(),
    cacheWrite: usdPerMillion.optional(),
  }),
  compat: compat.optional(),
});
export type ModelConfig = z.infer<typeof model>;

export const providerSchema = z.object({
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  api,
  authHeader: z.boolean().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  contextWindow: tokens,
  maxTokens: tokens,
  models: z.array(model).default([]),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

export const modelsSchema = z.object({
  mode: z.enum(["merge", "replace"]).optional(),
  providers: z.record(z.string(), providerSchema).default({}),
});

/** An agent's own credentials. */
export const authSchema = z.object({
  inherit: z.boolean().optional(),
  profiles: z.record(z.string(), z.object({ provider: z.string(), apiKey: z.string() })).optional(),
});
