import type { ModelConfig, ProviderConfig } from "../config/sections/models.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { BUILT_IN, type BuiltInProvider } from "./built-in.ts";
import { DEMO_MODEL } from "./defaults.ts";
import { lookUpModel } from "./price-list.ts";
import type { ModelInfo } from "./types.ts";

const ASSUMED = { contextWindow: 128_000, maxTokens: 8_192 };

const DEMO: ModelInfo = { ref: DEMO_MODEL, provider: "demo", id: "scripted", payer: "tenant", ...ASSUMED };

/** All that is written down about one model. */
export interface Listing {
  provider: ProviderConfig;
  entry: ModelConfig;
  builtIn: BuiltInProvider | undefined;
  payer: ModelInfo["payer"];
}

/** Finds a model by `provider/model`, by its alias, or by an id that just one provider lists. Call `loadPriceList` first. */
export function resolveModel(tenant: TenantSnapshot, name: string): ModelInfo | undefined {
  const ref = fullName(tenant, name.trim());
  if (ref === DEMO_MODEL) return DEMO;
  const slash = ref.indexOf("/");
  const [providerName, id] = [ref.slice(0, slash), ref.slice(slash + 1)];
  const listing = slash > 0 && id ? findListing(tenant, providerName, id) : undefined;
  if (!listing) return undefined;

  const { provider, entry, builtIn, payer } = listing;
  const assumed = builtIn ?? ASSUMED;
  const configured = entry.contextTokens ?? entry.contextWindow ?? provider.contextWindow;
  // A proxy in front of a built-in provider is taken to charge what that provider does.
  const listed = configured && entry.cost ? {} : lookUpModel(id, [provider.baseUrl, builtIn?.baseUrl]);
  const contextWindow = configured ?? listed.contextWindow ?? assumed.contextWindow;
  const cost = entry.cost ?? listed.cost;
  // An assumed size must leave room for the prompt in a small window.
  const maxTokens = entry.maxTokens ?? provider.maxTokens ?? Math.min(assumed.maxTokens, Math.ceil(contextWindow / 4));
  return {
    ref,
    provider: providerName,
    id,
    contextWindow,
    maxTokens,
    payer,
    ...(cost && { cost }),
    ...(takesPdf(providerName, listing) && { takesPdf: true }),
  };
}

/** These providers document it for their current models. Behind any other address, the config must say so. */
const PDF_PROVIDERS = ["anthropic", "openai", "google"];

function takesPdf(providerName: string, { provider, entry, builtIn }: Listing): boolean {
  if (["ollama", "workers-ai"].includes(entry.api ?? provider.api ?? builtIn?.api ?? "")) return false;
  return entry.input?.includes("pdf") ?? (PDF_PROVIDERS.includes(providerName) && !provider.baseUrl);
}

export function findListing(tenant: TenantSnapshot, providerName: string, id: string): Listing | undefined {
  const builtIn = BUILT_IN.get(providerName);
  const granted = own(tenant.granted, providerName);
  const { mode, providers } = tenant.config.models;
  const implied: ProviderConfig | undefined = builtIn && mode !== "replace" ? { models: [] } : undefined;
  const provider = granted ?? own(providers, providerName) ?? implied;
  if (!provider) return undefined;

  const entry = provider.models.find((model) => model.id === id);
  // A model that the operator did not list has no price, and would escape the daily cap.
  if (granted) return entry && { provider, entry, builtIn, payer: "operator" };
  // Giving a price to one model of a built-in provider does not take the others away.
  const takesAny = provider.models.length === 0 || (implied !== undefined && provider.baseUrl === undefined);
  return entry || takesAny ? { provider, entry: entry ?? { id }, builtIn, payer: "tenant" } : undefined;
}

function fullName(tenant: TenantSnapshot, name: string): string {
  const lowered = name.toLowerCase();
  for (const [ref, { alias }] of Object.entries(tenant.config.agents.defaults.models ?? {})) {
    if (alias?.toLowerCase() === lowered) return ref;
  }
  if (name.includes("/")) return name;
  const listers = Object.entries({ ...tenant.config.models.providers, ...tenant.granted })
    .filter(([, provider]) => provider.models.some((model) => model.id === name))
    .map(([providerName]) => providerName);
  return listers.length === 1 ? `${listers[0]}/${name}` : name;
}

function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
