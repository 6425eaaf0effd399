import { z } from "zod";
import { flag, group, list, mapOf, oneOf, text } from "../keys.ts";

const tokens = z.int().positive().optional();
const usdPerMillion = z.number().min(0);

/** Where a server differs from the protocol that it speaks. */
const compat = z.object({
  supportsTools: flag("With `false`, no tools are sent."),
  supportsReasoningEffort: flag("With `false`, no thinking level is sent over OpenAI's protocols."),
  supportsUsageInStreaming: flag("With `false`, the request has no `stream_options`."),
  supportsPromptCacheKey: flag(
    "Whether to send `prompt_cache_key`. By default only OpenAI gets it, and `false` also drops its cache marks.",
  ),
  requiresAssistantAfterToolResult: flag("Puts an assistant message between a tool's result and a user message."),
  maxTokensField: oneOf(["max_tokens", "max_completion_tokens"], "The server's name for the limit on output."),
  reasoningEffortMap: mapOf(
    z.string(),
    "The `reasoning_effort` for each thinking level. Unset, it is `low`, `medium` or `high`, and `off` sends none.",
  ),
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
  id: z.string().min(1).describe("The provider's own name for the model."),
  name: text("A name for people."),
  api: api.describe("The protocol, if it differs from the provider's."),
  reasoning: flag("With `false`, no thinking level is sent."),
  input: list("What the model reads. Without `image`, a note replaces each image. With `pdf`, a PDF is sent as it is."),
  contextWindow: tokens.describe("The size of the context, in tokens. Ollama gets it as `num_ctx`."),
  contextTokens: tokens.describe("Overrides `contextWindow`."),
  maxTokens: tokens.describe("The most output in one reply, thinking included."),
  cost: group({
    input: usdPerMillion.describe("US dollars for a million input tokens."),
    output: usdPerMillion.describe("US dollars for a million output tokens."),
    cacheRead: usdPerMillion
      .optional()
      .describe("The price of input that is read from the cache. The default is `input`."),
    cacheWrite: usdPerMillion
      .optional()
      .describe(
        "The price of input that is written to the cache. The default is `input`, but Claude and GPT-5.6 charge more.",
      ),
  }),
  compat: compat.optional(),
});
export type ModelConfig = z.infer<typeof model>;

export const providerSchema = z.object({
  baseUrl: text("The address of the API. For `anthropic-messages`, `/v1` is added if it is missing."),
  apiKey: text("The key, if the server needs one."),
  api: api.describe(
    "The protocol. The default is `openai-completions`. The values after `workers-ai` load for OpenClaw's sake, but a call with one fails.",
  ),
  authHeader: flag("Sends the key as `Authorization: Bearer` to an Anthropic or Google server."),
  headers: mapOf(z.string(), "Further headers of each request."),
  timeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .optional()
    .describe("How long the provider may send nothing new, before or during its reply. The default is 300."),
  contextWindow: tokens.describe("For its models that set none. An unknown model is assumed to have 128,000."),
  maxTokens: tokens.describe(
    "For its models that set none. Otherwise 8,192 is assumed, or a quarter of a small context.",
  ),
  models: z.array(model).default([]).describe("If it lists any, a provider of your own knows only those."),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

export const modelsSchema = z.object({
  mode: oneOf(
    ["merge", "replace"],
    "With `replace`, a built-in provider exists only if `providers` names it, and then has only the models that it lists.",
  ),
  providers: z.record(z.string(), providerSchema).default({}),
});

/** An agent's own credentials. */
export const authSchema = z.object({
  inherit: z.boolean().optional(),
  profiles: z.record(z.string(), z.object({ provider: z.string(), apiKey: z.string() })).optional(),
});
