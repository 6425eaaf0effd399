import type { Budget } from "../../../config/schema.ts";
import type { ModelInfo } from "../../../models/types.ts";

export const UNITS = ["tokens", "usd"] as const;
export type Amount = Record<(typeof UNITS)[number], number>;
export const NOTHING: Amount = { tokens: 0, usd: 0 };

export function add(a: Amount, b: Amount, times = 1): Amount {
  return { tokens: a.tokens + times * b.tokens, usd: a.usd + times * b.usd };
}

/** Every input token at the dearest of its prices. */
export function worstCase({ cost }: ModelInfo, inputTokens: number, outputTokens: number): Amount {
  const inputPrice = cost ? Math.max(cost.input, cost.cacheRead ?? 0, cost.cacheWrite ?? 0) : 0;
  return {
    tokens: inputTokens + outputTokens,
    usd: (inputTokens * inputPrice + outputTokens * (cost?.output ?? 0)) / 1e6,
  };
}

export function describeBudget({ tokens, usd }: Budget): string {
  const parts = [tokens !== undefined && `${tokens} tokens`, usd !== undefined && `$${Number(usd.toFixed(6))}`];
  return parts.filter(Boolean).join(" and ");
}
