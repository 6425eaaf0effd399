import type { Config } from "./schema.ts";
import type { ProviderConfig } from "./sections/models.ts";

/** The operator's ceilings, which a tenant's config cannot raise. */
export interface Quotas {
  maxConcurrent: number;
  requestsPerMinute: number;
  storedBytes: number;
  runSteps: number;
  runSeconds: number;
  workflowAgents: number;
}

/** All that work needs to know of its tenant. It holds secrets in the clear, so it lives only in memory. */
export interface TenantSnapshot {
  /** The internal id that names the tenant's objects. */
  uid: string;
  /** The name that the operator gave. */
  id: string;
  /** Rises with every change to what this snapshot holds, but for what the tenant has used. */
  revision: number;
  /** About how much text it holds, by which an isolate bounds its cache. */
  chars: number;
  config: Config;
  secrets: Record<string, string>;
  /** The keys that have not been revoked. */
  keyIds: string[];
  /** The files that go into prompts, by agent id and then by name. */
  files: Record<string, Record<string, string>>;
  quotas: Quotas;
  suspended: boolean;
  /** Whether URLs in the config may name private addresses. */
  allowPrivateUrls: boolean;
  /** The operator's providers that this tenant may use, keys included. They win over the tenant's own of the same name. */
  granted: Record<string, ProviderConfig>;
  /** Why no model call may start now, by who would pay for it: a cap that has been reached. */
  capped: { tenant?: string; operator?: string };
  /** Why no new work is taken now: the store is over its quota. */
  full?: string;
}
