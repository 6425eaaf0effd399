import { OpenAICompatibleChatLanguageModel } from "@ai-sdk/openai-compatible";
import type { JSONObject } from "@ai-sdk/provider";
import { bearerHeaders } from "../endpoint.ts";
import type { ModelStream } from "../reply.ts";
import { basicEffort, type Call, callOptions, thinkingLevel } from "./api.ts";
import { readChat } from "./chat-stream.ts";

export { restoreThinkTag as complete } from "./think-tag.ts";

const MAX_CACHED_MODELS = 200;

/**
 * Making one of the SDK's models builds its schemas, which costs more than a short call.
 * So they are shared. They only write a request's body, and hold nothing of a tenant's.
 */
const models = new Map<string, OpenAICompatibleChatLanguageModel>();

export async function open(call: Call): Promise<ModelStream> {
  const { request, endpoint, connection } = call;
  const { compat = {} } = call.listing.entry;
  const options = callOptions(call, { plainText: true });
  const renamesLimit = compat.maxTokensField === "max_completion_tokens";
  const extra: JSONObject = {
    ...(renamesLimit && { max_completion_tokens: options.maxOutputTokens }),
    ...(compat.supportsPromptCacheKey && { prompt_cache_key: request.cacheKey }),
    ...effortField(call),
  };
  const { body } = await sharedModel(request.model.id).prepareRequest({
    ...options,
    maxOutputTokens: renamesLimit ? undefined : options.maxOutputTokens,
    providerOptions: Object.keys(extra).length ? { compatible: extra } : undefined,
  });
  const stream_options = compat.supportsUsageInStreaming === false ? undefined : { include_usage: true };
  const headers = new Headers({ "content-type": "application/json" });
  for (const [name, value] of Object.entries(bearerHeaders(endpoint))) headers.set(name, value);
  const response = await connection.fetcher(endpoint)(`${endpoint.baseUrl}/chat/completions`, {
    method: "POST",
    headers,
    signal: connection.signal,
    body: JSON.stringify({ ...body, stream: true, stream_options }),
  });
  return readChat(response.body as ReadableStream<Uint8Array>, options.maxOutputTokens);
}

/** `off` sends nothing unless the config maps it, because many servers refuse `none`. */
function effortField(call: Call): JSONObject {
  const { compat } = call.listing.entry;
  const level = thinkingLevel(call);
  if (!level || compat?.supportsReasoningEffort === false) return {};
  const effort = compat?.reasoningEffortMap?.[level] ?? basicEffort(level);
  return effort ? { reasoning_effort: effort } : {};
}

function sharedModel(id: string): OpenAICompatibleChatLanguageModel {
  const known = models.get(id);
  if (known) return known;
  if (models.size >= MAX_CACHED_MODELS) models.clear();
  const model = new OpenAICompatibleChatLanguageModel(id, {
    provider: "compatible",
    url: () => "",
    headers: () => ({}),
  });
  models.set(id, model);
  return model;
}
