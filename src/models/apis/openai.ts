import { createOpenAI } from "@ai-sdk/openai";
import { isVendor } from "../endpoint.ts";
import type { ModelStream } from "../reply.ts";
import { type Api, type Call, callOptions, sdkReasoning } from "./api.ts";
import { compatibleResponses } from "./compatible-responses.ts";

/** OpenAI refuses a longer `prompt_cache_key`. Keys differ at their end. */
const CACHE_KEY_CHARS = 64;

/** The Responses API refuses a lower limit on output. */
const LEAST_OUTPUT_TOKENS = 16;

const CACHE_MARK = { openai: { promptCacheBreakpoint: { mode: "explicit" } } };
/**
 * From GPT-5.6 on, a prefix is read from the cache only where a call marked its end. OpenAI's own mark is on the last
 * message, which is the reminder, so each step would pay to write the whole prompt and none would read it.
 */
const CACHES_AT_MARKS = /^gpt-(5\.([6-9]|\d\d)|[6-9])/;

export const responses: Api = { open: (call) => open(call, "responses") };
export const chat: Api = { open: (call) => open(call, "chat") };

async function open(call: Call, protocol: "responses" | "chat"): Promise<ModelStream> {
  const { request, endpoint, connection } = call;
  const { entry } = call.listing;
  const { baseUrl: baseURL, apiKey, headers } = endpoint;
  const isOpenAi = isVendor("openai", request.model.provider, endpoint);
  const send = connection.fetcher(endpoint);
  const fetch = protocol === "responses" && !isOpenAi ? compatibleResponses(send) : send;
  const provider = createOpenAI({ baseURL, apiKey, headers, fetch });
  const takesCacheFields = entry.compat?.supportsPromptCacheKey !== false;
  const marksCache = takesCacheFields && isOpenAi && CACHES_AT_MARKS.test(request.model.id);
  const openai = {
    // The transcript is Covey's. Without this the SDK would send references to items that OpenAI keeps.
    store: protocol === "responses" ? false : undefined,
    promptCacheKey: takesCacheFields ? request.cacheKey.slice(-CACHE_KEY_CHARS) : undefined,
    promptCacheOptions: marksCache ? { mode: "explicit" } : undefined,
    // The SDK would ask for a summary of the thinking, which OpenAI refuses to organizations that it has not verified.
    reasoningSummary: null,
    forceReasoning: entry.reasoning || undefined,
  };
  const options = callOptions(call, { plainText: protocol === "chat", cacheMark: marksCache ? CACHE_MARK : undefined });
  const { stream } = await provider[protocol](request.model.id).doStream({
    ...options,
    maxOutputTokens: Math.max(options.maxOutputTokens, protocol === "responses" ? LEAST_OUTPUT_TOKENS : 0),
    reasoning: entry.compat?.supportsReasoningEffort === false ? undefined : sdkReasoning(call),
    providerOptions: { openai },
  });
  return stream;
}
