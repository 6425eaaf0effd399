import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import type { AssistantPart, ContentPart, Usage } from "../api/entries.ts";
import type { ModelInfo, ModelRequest, Price } from "./types.ts";

const CHARS_PER_TOKEN = 4;
const IMAGE_TOKENS = 1_600;

/** What the provider reported. A count that is missing or zero is estimated, so that no call is free of a budget. */
export function usageOf(request: ModelRequest, reply: AssistantPart[], reported?: LanguageModelV4Usage): Usage {
  const input = count(reported?.inputTokens.total) || estimateInput(request);
  const cacheRead = Math.min(count(reported?.inputTokens.cacheRead), input);
  const cacheWrite = Math.min(count(reported?.inputTokens.cacheWrite), input - cacheRead);
  const output = count(reported?.outputTokens.total) || Math.min(estimate(reply), request.maxOutputTokens);
  const usage = { input, output, cacheRead, cacheWrite };
  const price = priceFor(request.model, input);
  return price ? { ...usage, usd: usdOf(usage, price) } : usage;
}

/** The rates for a call with a prompt of this size. */
export function priceFor({ cost }: ModelInfo, inputTokens: number): Price | undefined {
  return cost?.tiers?.findLast(({ aboveTokens }) => inputTokens > aboveTokens) ?? cost;
}

function usdOf({ input, output, cacheRead, cacheWrite }: Usage, price: Price): number {
  const cached = cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
  return ((input - cacheRead - cacheWrite) * price.input + cached + output * price.output) / 1_000_000;
}

/** A negative count from a server would give budget back. */
function count(reported: number | undefined): number {
  return reported && reported > 0 && Number.isSafeInteger(Math.ceil(reported)) ? Math.ceil(reported) : 0;
}

function estimateInput({ system, reminder = "", tools, messages }: ModelRequest): number {
  const fixed = Math.ceil((system.length + reminder.length + JSON.stringify(tools).length) / CHARS_PER_TOKEN);
  return messages.reduce((sum, message) => sum + estimate(message.parts), fixed);
}

function estimate(parts: readonly (ContentPart | AssistantPart)[]): number {
  let chars = 0;
  for (const part of parts) {
    if (part.type === "image") chars += IMAGE_TOKENS * CHARS_PER_TOKEN;
    else chars += part.type === "toolCall" ? part.name.length + part.input.length : part.text.length;
  }
  return Math.ceil(chars / CHARS_PER_TOKEN);
}
