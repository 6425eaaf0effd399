import JSON5 from "json5";
import { z } from "zod";
import type { OperatorSettings } from "../../api/tenants.ts";
import { type ProviderConfig, providerSchema } from "../../config/sections/models.ts";
import type { Env } from "../../env.ts";
import { Refusal } from "../../refusal.ts";

const providersSchema = z.record(z.string(), providerSchema);

/** The operator's providers, or what is wrong with them. The reason never quotes the text, which holds keys. */
function readProviders(env: Env): Map<string, ProviderConfig> | string {
  let written: unknown;
  try {
    written = JSON5.parse(env.COVEY_PROVIDERS || "{}");
  } catch {
    return "COVEY_PROVIDERS is not JSON.";
  }
  const { data, error } = providersSchema.safeParse(written);
  return data ? new Map(Object.entries(data)) : `COVEY_PROVIDERS is wrong at ${error.issues[0]?.path.join(".")}.`;
}

/** A model without a price would escape the caps, so it is not offered. */
export function grantedProviders(env: Env, names: string[] = []): Record<string, ProviderConfig> {
  const providers = names.length > 0 ? readProviders(env) : "";
  if (typeof providers === "string") return {};
  const granted = [...providers].filter(([name]) => names.includes(name));
  return Object.fromEntries(
    granted.map(([name, it]) => [name, { ...it, models: it.models.filter((model) => model.cost) }]),
  );
}

function whyNotGrantable(env: Env, name: string): string | undefined {
  const providers = readProviders(env);
  if (typeof providers === "string") return providers;
  const models = providers.get(name)?.models;
  if (!models)
    return `COVEY_PROVIDERS has no provider "${name}". It has: ${[...providers.keys()].join(", ") || "none"}.`;
  if (models.length > 0 && models.every((model) => model.cost)) return undefined;
  return `The provider "${name}" in COVEY_PROVIDERS must list its models, each with a cost.`;
}

export function assertGrantable(env: Env, { providers = [], dailyCapUsd, monthlyCapUsd }: OperatorSettings): void {
  for (const name of providers) {
    const uncapped =
      (dailyCapUsd ?? monthlyCapUsd) === undefined
        ? "Granting a provider needs dailyCapUsd or monthlyCapUsd."
        : undefined;
    const problem = whyNotGrantable(env, name) ?? uncapped;
    if (problem) throw new Refusal(400, "invalid_request", problem);
  }
}
