import { defaultAgentId, findAgent } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { fillSecrets } from "../config/secrets.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { BUILT_IN } from "./built-in.ts";
import type { Listing } from "./catalog.ts";
import type { ModelInfo } from "./types.ts";

/**
 * Where a call goes and what it proves itself with. No field is ever undefined,
 * because an SDK would then read the Worker's own variables in its place.
 */
export interface Endpoint {
  baseUrl: string;
  apiKey: string;
  headers: Record<string, string>;
  allowPrivate: boolean;
}

interface Caller {
  agentId: string;
  model: Pick<ModelInfo, "provider">;
}

/** Throws a `Refusal` if a secret that it needs is not set. */
export function endpointFor(tenant: TenantSnapshot, listing: Listing, request: Caller): Endpoint {
  const { provider, builtIn, payer } = listing;
  const baseUrl = provider.baseUrl || (builtIn?.baseUrl ?? "");
  // Nothing of the tenant's is filled into the operator's provider, so the tenant cannot steer the operator's key.
  if (payer === "operator") {
    return tidy({ baseUrl, apiKey: provider.apiKey ?? "", headers: { ...provider.headers }, allowPrivate: true });
  }
  const fill = (value: string): string => fillSecrets(value, tenant);
  const key = agentKey(tenant.config, request.agentId, request.model.provider) ?? providerKey(tenant, listing);
  return tidy({
    baseUrl: fill(baseUrl),
    apiKey: fill(key),
    headers: Object.fromEntries(Object.entries(provider.headers ?? {}).map(([name, value]) => [name, fill(value)])),
    allowPrivate: tenant.allowPrivateUrls,
  });
}

/** Whether the model's provider is known only by being built in: it needs a key, and the agent has been given none. */
export function lacksKey(tenant: TenantSnapshot, agentId: string, { provider, payer }: ModelInfo): boolean {
  const builtIn = BUILT_IN.get(provider);
  if (!builtIn?.defaultModel || payer === "operator" || Object.hasOwn(tenant.config.models.providers, provider))
    return false;
  return !Object.hasOwn(tenant.secrets, builtIn.secret) && agentKey(tenant.config, agentId, provider) === undefined;
}

function agentKey(config: Config, agentId: string, providerName: string): string | undefined {
  const keyOf = (id: string): string | undefined =>
    Object.values(findAgent(config, id)?.auth?.profiles ?? {}).find((it) => it.provider === providerName)?.apiKey;
  const inherits = findAgent(config, agentId)?.auth?.inherit !== false;
  return keyOf(agentId) ?? (inherits ? keyOf(defaultAgentId(config)) : undefined);
}

function providerKey(tenant: TenantSnapshot, { provider, builtIn }: Listing): string {
  if (provider.apiKey !== undefined || !builtIn) return provider.apiKey ?? "";
  // A proxy in front of a built-in provider may hold the key itself.
  const required = builtIn.defaultModel !== undefined && !provider.baseUrl;
  return required || Object.hasOwn(tenant.secrets, builtIn.secret) ? `\${${builtIn.secret}}` : "";
}

function tidy(endpoint: Endpoint): Endpoint {
  return { ...endpoint, baseUrl: endpoint.baseUrl.trim().replace(/\/$/, ""), apiKey: endpoint.apiKey.trim() };
}

/** Whether a provider is this built-in one, by its name or by its address. */
export function isVendor(vendor: string, providerName: string, { baseUrl }: Endpoint): boolean {
  return providerName === vendor || baseUrl === BUILT_IN.get(vendor)?.baseUrl;
}

export function bearerHeaders({ apiKey, headers }: Endpoint): Record<string, string> {
  const hasOwnAuthorization = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
  return apiKey && !hasOwnAuthorization ? { authorization: `Bearer ${apiKey}`, ...headers } : headers;
}
