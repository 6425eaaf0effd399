import { createAnthropic } from "@ai-sdk/anthropic";
import { getModelCapabilities } from "@ai-sdk/anthropic/internal";
import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { ThinkingLevel } from "../../config/schema.ts";
import type { ModelStream } from "../reply.ts";
import { type Call, type CallOptions, callOptions, sdkReasoning, thinkingLevel } from "./api.ts";
import { bindsThinking, withoutThinking } from "./bound-thinking.ts";
import { withClaudeNames } from "./claude-names.ts";

const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** For models that take a number of tokens and not an effort. Anthropic refuses fewer than `minimal`. */
const BUDGET_TOKENS = {
  minimal: 1_024,
  low: 2_048,
  medium: 8_192,
  adaptive: 8_192,
  high: 16_384,
  xhigh: 32_768,
  max: 65_536,
};

export async function open(call: Call): Promise<ModelStream> {
  const { request, listing, endpoint, connection } = call;
  const { baseUrl, apiKey, headers } = endpoint;
  const provider = createAnthropic({
    // Anthropic's own clients, and so the servers that imitate it, give the address without its version.
    baseURL: baseUrl.endsWith("/v1") ? baseUrl : `${baseUrl}/v1`,
    ...(listing.provider.authHeader && apiKey ? { authToken: apiKey } : { apiKey }),
    headers,
    fetch: connection.fetcher(endpoint),
  });
  const options = withClaudeNames(callOptions(call, { cacheMark: CACHE_MARK }));
  return (await provider(request.model.id).doStream({ ...options, ...thinkingOptions(call, options) })).stream;
}

function thinkingOptions(call: Call, options: CallOptions): Partial<CallOptions> {
  const { id } = call.request.model;
  const level = thinkingLevel(call);
  if (!getModelCapabilities(id).supportsAdaptiveThinking) return budgetOptions(level, options);
  if (level === "off" && !alwaysThinks(id)) return { reasoning: "none", prompt: withoutThinking(options.prompt) };
  if (!level && !bindsThinking(id)) return {};
  // Anthropic refuses `thinking` without a type. A model that binds its thinking is adaptive when it is told nothing.
  const thinking = {
    type: "adaptive",
    display: "summarized",
    ...(bindsThinking(id) && { blockBinding: { prefixMismatchBehavior: "drop_block" } }),
  };
  return { reasoning: level === "off" ? "low" : sdkReasoning(call), providerOptions: { anthropic: { thinking } } };
}

/** The SDK takes a model that is newer than itself for an older one, and would send it a `disabled` that it refuses. */
function alwaysThinks(modelId: string): boolean {
  if (/claude-(fable|mythos)/.test(modelId)) return true;
  return bindsThinking(modelId) && !/claude-(sonnet|haiku)-5[-.]5\b/.test(modelId);
}

/** The SDK adds the budget to the limit on output, so it is taken off first. Half is always left for the answer. */
function budgetOptions(
  level: ThinkingLevel | undefined,
  { maxOutputTokens, prompt }: CallOptions,
): Partial<CallOptions> {
  if (!level || level === "off" || turnBeganWithoutThinking(prompt)) return {};
  const budgetTokens = Math.min(BUDGET_TOKENS[level], Math.floor(maxOutputTokens / 2));
  if (budgetTokens < BUDGET_TOKENS.minimal) return {};
  return {
    maxOutputTokens: maxOutputTokens - budgetTokens,
    providerOptions: { anthropic: { thinking: { type: "enabled", budgetTokens } } },
  };
}

/** Such models cannot start to think in the middle of their tool calls, as they would after another model began them. */
function turnBeganWithoutThinking(prompt: LanguageModelV4Prompt): boolean {
  const replies = prompt.filter((message) => message.role === "assistant");
  const lastAnswer = replies.findLastIndex(({ content }) => content.every((part) => part.type !== "tool-call"));
  const opening = replies[lastAnswer + 1];
  return opening !== undefined && opening.content[0]?.type !== "reasoning";
}
