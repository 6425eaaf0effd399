import type { ModelPrice } from "@pydantic/genai-prices";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { BUILT_IN } from "./built-in.ts";
import type { ModelInfo, Price } from "./types.ts";

let library: typeof import("@pydantic/genai-prices") | undefined;

/**
 * Loads Pydantic's list of models, if the tenant can reach a hosted one. The list is large, so a tenant with only local
 * models does without it. Its prices are those in the package, and nothing is fetched.
 */
export async function loadPriceList(tenant: TenantSnapshot): Promise<void> {
  if (!library && reachesHostedModel(tenant)) library = await import("@pydantic/genai-prices");
}

function reachesHostedModel({ config, secrets, granted }: TenantSnapshot): boolean {
  const providers = Object.entries({ ...config.models.providers, ...granted });
  return (
    providers.some(([name, { baseUrl }]) => baseUrl?.startsWith("https:") || BUILT_IN.get(name)?.defaultModel) ||
    [...BUILT_IN.values()].some(({ secret, defaultModel }) => defaultModel && Object.hasOwn(secrets, secret)) ||
    config.agents.list.some((agent) => agent.auth?.profiles)
  );
}

/** What the list says of a model at the first of these addresses that it knows. The same id costs another price elsewhere. */
export function lookUpModel(
  id: string,
  addresses: (string | undefined)[],
): Partial<Pick<ModelInfo, "cost" | "contextWindow">> {
  const providerApiUrl = addresses.find((url) => url && library?.findProvider({ providerApiUrl: url }));
  const found = providerApiUrl ? library?.calcPrice({}, id, { providerApiUrl }) : undefined;
  return found ? { cost: toPrice(found.model_price), contextWindow: found.model.context_window } : {};
}

function toPrice(listed: ModelPrice): Price | undefined {
  const isFree = Object.keys(listed).length === 0;
  // A model that is billed by the request or the minute could not be held to a budget.
  if (!isFree && (listed.input_mtok === undefined || listed.requests_kcount !== undefined)) return undefined;
  const starts = Object.values(listed).flatMap((rate) => (typeof rate === "object" ? rate.tiers : []));
  const tiers = [...new Set(starts.map(({ start }) => start))]
    .sort((a, b) => a - b)
    .map((aboveTokens) => ({ aboveTokens, ...ratesFor(listed, aboveTokens + 1) }));
  return { ...ratesFor(listed, 0), ...(tiers.length > 0 && { tiers }) };
}

function ratesFor(listed: ModelPrice, inputTokens: number): Price {
  const rateOf = (key: string): number | undefined => {
    const rate = listed[key];
    if (typeof rate !== "object") return rate;
    return rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base;
  };
  return {
    input: rateOf("input_mtok") ?? 0,
    output: rateOf("output_mtok") ?? 0,
    cacheRead: rateOf("cache_read_mtok"),
    cacheWrite: rateOf("cache_write_mtok"),
  };
}
