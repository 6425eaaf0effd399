/** The Worker's bindings and variables. No tenant's config can name any of them. */
export interface Env {
  SESSION: DurableObjectNamespace;
  LANE: DurableObjectNamespace;
  TENANT: DurableObjectNamespace;
  REGISTRY: DurableObjectNamespace;
  WORKSPACE: DurableObjectNamespace;
  GATEWAY: DurableObjectNamespace;
  AI?: Ai;
  BROWSER?: BrowserRun;
  /** Under `covey serve`, the only way to a private address. */
  PRIVATE_NETWORK?: Fetcher;
  /** The Worker that does jobs in isolates of their own. */
  COMPUTE?: Fetcher;
  /** Required. The operator's key. */
  COVEY_ADMIN_KEY?: string;
  /** Reads `/admin/metrics`, and nothing else. */
  COVEY_METRICS_KEY?: string;
  /** Required. Encrypts tenants' secrets under AES-256-GCM, with a key derived for each tenant. */
  COVEY_MASTER_KEY?: string;
  /** The master key before the last rotation. */
  COVEY_PREVIOUS_MASTER_KEY?: string;
  /** The operator's own model providers, as JSON in the shape of `models.providers`. */
  COVEY_PROVIDERS?: string;
  /** Gets a call when a tenant reaches 80% and 100% of a cap that the operator has set. */
  COVEY_CAP_CALLBACK_URL?: string;
  /** Signs those calls. */
  COVEY_CALLBACK_SECRET?: string;
  /** "true" under `covey dev`. */
  COVEY_DEV?: string;
  /** "true" under `covey serve`. */
  COVEY_SELF_HOSTED?: string;
  /** Under `covey dev`, the machine's time zone. */
  COVEY_TIMEZONE?: string;
  /** The DevTools address of a browser, for `covey serve`. `covey dev` starts one of its own. */
  COVEY_BROWSER_URL?: string;
  /** Under `covey dev` and `covey serve`, where jobs get processes of their own. */
  COVEY_COMPUTE_URL?: string;
  /** `debug`, `info` (the default), `warn` or `error`. */
  COVEY_LOG?: string;
}

/** Whether this is workerd on one machine, under `covey dev` or `covey serve`, and not Cloudflare's network. */
export function isOneMachine(env: Env): boolean {
  return env.COVEY_DEV === "true" || env.COVEY_SELF_HOSTED === "true";
}
