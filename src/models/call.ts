import { hideSecrets } from "../config/secrets.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { limits } from "../limits/index.ts";
import { loadApi } from "./apis/index.ts";
import { findListing, type Listing } from "./catalog.ts";
import { concede } from "./concessions.ts";
import { abortedError, Connection } from "./connection.ts";
import { DEMO_MODEL } from "./defaults.ts";
import { scriptedReply } from "./demo/script.ts";
import { type Endpoint, endpointFor } from "./endpoint.ts";
import { type ModelError, toModelError } from "./failure.ts";
import { readReply } from "./reply.ts";
import type { ModelFailure, ModelReply, ModelRequest } from "./types.ts";
import { usageOf } from "./usage.ts";

interface ModelContext {
  tenant: TenantSnapshot;
  ai?: Ai;
}

/** Makes at most one call that can be billed, and never throws. Retries and fallbacks are the caller's. */
export async function callModel(request: ModelRequest, context: ModelContext): Promise<ModelReply> {
  const reply = await attempt(request, context);
  if (reply.ok || reply.kind !== "final" || !reply.unbilled) return reply;
  const lesser = concede(request, reply.message.slice(request.model.ref.length));
  return lesser ? callModel(lesser, context) : reply;
}

async function attempt(request: ModelRequest, { tenant, ai }: ModelContext): Promise<ModelReply> {
  let endpoint: Endpoint | undefined;
  let connection: Connection | undefined;
  try {
    if (request.signal.aborted) throw abortedError(false);
    if (request.model.ref === DEMO_MODEL) return callDemo(request);
    const listing = currentListing(tenant, request);
    endpoint = endpointFor(tenant, listing, request);
    const { timeoutSeconds } = listing.provider;
    connection = new Connection(request.signal, timeoutSeconds ? timeoutSeconds * 1000 : limits.modelSilenceMs);
    return await Promise.race([connection.dropped, callProvider(request, listing, endpoint, connection, ai)]);
  } catch (thrown) {
    const error = toModelError(thrown, connection?.sent ?? false);
    connection?.drop(error);
    return toFailure(error, request, tenant, endpoint);
  } finally {
    connection?.release();
  }
}

function callDemo(request: ModelRequest): ModelReply {
  const parts = scriptedReply(request);
  for (const part of parts) if (part.type === "text") request.onText?.(part.text);
  return { ok: true, parts, usage: usageOf(request, parts), cutOff: false };
}

/** The config or a grant may have changed since the model was resolved, and the call must be billed to who pays for it. */
function currentListing(tenant: TenantSnapshot, { model }: ModelRequest): Listing {
  const listing = findListing(tenant, model.provider, model.id);
  if (listing?.payer !== model.payer) throw new Error("The model is no longer available. Check models.providers.");
  return listing;
}

async function callProvider(
  request: ModelRequest,
  listing: Listing,
  endpoint: Endpoint,
  connection: Connection,
  ai: Ai | undefined,
): Promise<ModelReply> {
  const api = await loadApi(request.model.provider, listing, endpoint);
  const call = { request, listing, endpoint, connection, ai };
  const { parts, finish, unsupported } = await readReply(await api.open(call), connection, request.onText);
  return {
    ok: true,
    parts: api.complete?.(parts, finish) ?? parts,
    usage: usageOf(request, parts, finish.usage),
    cutOff: finish.finishReason.unified === "length",
    ...(request.sampling && { unsupported }),
  };
}

function toFailure(
  error: ModelError,
  { model }: ModelRequest,
  tenant: TenantSnapshot,
  endpoint?: Endpoint,
): ModelFailure {
  // Providers quote a wrong key back. It is hidden before the cut, which could leave half of it.
  const secrets = { ...tenant.secrets, "the key that was sent": endpoint?.apiKey ?? "" };
  const reason = hideSecrets(error.message, { secrets, granted: tenant.granted });
  const shown = reason.length > limits.modelErrorChars ? `${reason.slice(0, limits.modelErrorChars)}…` : reason;
  const { kind, unbilled, retryAfterMs } = error;
  return {
    ok: false,
    kind,
    message: `${model.ref}: ${shown}`,
    unbilled,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(error.isRateLimit && { isRateLimit: true }),
  };
}
