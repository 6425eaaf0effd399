import { z } from "zod";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { BUILT_IN } from "../../models/built-in.ts";
import { findListing, type Listing } from "../../models/catalog.ts";
import { bearerHeaders, endpointFor } from "../../models/endpoint.ts";
import { lookUpModel } from "../../models/price-list.ts";
import { readUpTo } from "../../net/body.ts";
import { withDeadline } from "../../net/deadline.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { recordUsage } from "../../objects/session/publish.ts";
import type { Session } from "../../objects/session/session.ts";
import { charge } from "../../objects/session/subagents/budget.ts";
import { CHARS_PER_TOKEN } from "../../objects/session/turn/context.ts";
import { userBudgetSpent } from "../../objects/session/turn/user-budget.ts";
import type { SearchSettings } from "./config.ts";
import { memoryLimits } from "./limits.ts";
import { PROVIDERS, providerName, USUAL_BATCH } from "./providers.ts";
import { packVector } from "./vectors.ts";

const TIMEOUT_MS = 60_000;

const answerSchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ total_tokens: z.int().min(0).optional() }).nullish(),
});

export interface Embedder {
  /** `provider/model`. */
  ref: string;
  /** The most texts for one call of `embed`. */
  batch: number;
  /** Gives a packed vector for each text. What it throws says why. */
  embed(texts: string[], role: "query" | "document"): Promise<string[]>;
}

/** The provider as the settings amend it. Another address gets none of the provider's own credentials. */
function listingFor(tenant: TenantSnapshot, name: string, id: string, { remote = {} }: SearchSettings): Listing {
  if (Object.hasOwn(tenant.granted, name) && !remote.baseUrl) {
    const granted = findListing(tenant, name, id);
    if (!granted) throw new Error(`The operator has not granted ${name}/${id}.`);
    return granted;
  }
  const { providers } = tenant.config.models;
  const known = PROVIDERS.get(name);
  const usual = { baseUrl: known?.baseUrl, ...(known?.secret && { apiKey: `\${${known.secret}}` }), models: [] };
  const own = Object.hasOwn(providers, name) ? providers[name] : undefined;
  const base = own ?? (BUILT_IN.has(name) ? { models: [] } : usual);
  const provider = { ...(remote.baseUrl ? { models: [] } : base), ...remote };
  const entry = own?.models.find((model) => model.id === id) ?? { id };
  return { provider, entry, builtIn: remote.baseUrl ? undefined : BUILT_IN.get(name), payer: "tenant" };
}

/** Google and Ollama speak OpenAI's protocol under a path of their own. */
function urlOf({ provider, builtIn }: Listing, baseUrl: string): string {
  const api = provider.api ?? builtIn?.api;
  if (api === "ollama") return `${baseUrl.replace(/\/(v1|api)$/, "")}/v1/embeddings`;
  if (api === "google-generative-ai") return `${baseUrl.replace(/\/v1beta$/, "")}/v1beta/openai/embeddings`;
  return `${baseUrl}/embeddings`;
}

async function readAnswer(response: Response, count: number): Promise<z.infer<typeof answerSchema>> {
  const body = new TextDecoder().decode((await readUpTo(response, memoryLimits.embeddingResponseBytes)).bytes);
  if (!response.ok) throw new Error(`It answered HTTP ${response.status}: ${body}`);
  try {
    return answerSchema.refine(({ data }) => data.length === count).parse(JSON.parse(body));
  } catch {
    const most = memoryLimits.embeddingResponseBytes;
    throw new Error(`It did not answer with one embedding for each text, in JSON of at most ${most} bytes.`);
  }
}

function countCall(session: Session, ref: string, { entry, payer }: Listing, baseUrl: string, tokens: number): void {
  const price = entry.cost ?? lookUpModel(entry.id, [baseUrl]).cost;
  const usd = price && (tokens * price.input) / 1_000_000;
  const { contextTokens } = session.state;
  session.db.transact(() => {
    recordUsage(session, { ref, payer }, { input: tokens, output: 0, cacheRead: 0, cacheWrite: 0, usd });
    // The conversation has not grown.
    session.update({ contextTokens });
    charge(session, { tokens, usd: usd ?? 0 });
  });
}

/** The embedding model that the settings name, if any. Its calls count as the session's usage. */
export function embedderFor(session: Session, settings: SearchSettings, signal: AbortSignal): Embedder | undefined {
  const name = providerName(settings);
  if (!name) return undefined;
  const { model, sizeField = "dimensions", batch = USUAL_BATCH } = PROVIDERS.get(name) ?? {};
  const id = settings.model ?? model;
  const ref = `${name}/${id ?? "?"}`;

  async function embed(input: string[], role: "query" | "document"): Promise<string[]> {
    if (!id) throw new Error("Name its model in memory.search.model.");
    const { tenant, state, host } = session;
    const listing = listingFor(tenant, name as string, id, settings);
    const capped =
      userBudgetSpent(session) ??
      tenant.capped.tenant ??
      (listing.payer === "operator" ? tenant.capped.operator : undefined);
    if (capped) throw new Error(capped);
    // An agent's own key for the provider must not go to another address, nor replace the one that is given here.
    const { baseUrl, apiKey } = settings.remote ?? {};
    const caller = { agentId: state.agentId, model: { provider: baseUrl || apiKey ? "" : (name as string) } };
    const endpoint = endpointFor(tenant, listing, caller);
    if (!endpoint.baseUrl) throw new Error("Give its address in memory.search.remote.baseUrl.");
    const headers = { "content-type": "application/json", ...bearerHeaders(endpoint) };
    const input_type = settings[`${role}InputType`] ?? settings.inputType;
    const body = JSON.stringify({ model: id, input, input_type, [sizeField]: settings.outputDimensionality });
    const { data, usage } = await withDeadline(host, signal, TIMEOUT_MS, async (signal) => {
      const request = { method: "POST", headers, body, signal };
      return readAnswer(await guardedFetch(endpoint)(urlOf(listing, endpoint.baseUrl), request), input.length);
    });
    signal.throwIfAborted();
    const tokens = usage?.total_tokens || Math.ceil(input.join("").length / CHARS_PER_TOKEN);
    countCall(session, ref, listing, endpoint.baseUrl, tokens);
    return data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => packVector(embedding));
  }

  return { ref, batch, embed };
}
