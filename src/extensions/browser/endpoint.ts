import type { Session } from "../../objects/session/session.ts";

export type Endpoint = { kind: "configured" | "local"; url: string } | { kind: "cloudflare"; binding: BrowserRun };

/** The browser that a session would drive: the tenant's own, else the deployment's. */
export function chooseEndpoint({ config: { browser }, host: { env } }: Session): Endpoint | undefined {
  if (!browser.enabled) return undefined;
  const url = browser.profiles?.[browser.defaultProfile ?? "openclaw"]?.cdpUrl ?? browser.cdpUrl;
  if (url) return { kind: "configured", url };
  if (env.BROWSER) return { kind: "cloudflare", binding: env.BROWSER };
  return env.COVEY_BROWSER_URL ? { kind: "local", url: env.COVEY_BROWSER_URL } : undefined;
}
