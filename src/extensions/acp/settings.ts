import type { AcpConfig } from "./config.ts";

export function isOffered({ enabled, backends }: AcpConfig): boolean {
  return enabled && Object.keys(backends).length > 0;
}

/** The backends to try, in order. `named` is an agent's own choice. */
export function backendsFor(acp: AcpConfig, named: string | undefined): string[] {
  const first = named ?? acp.backend ?? Object.keys(acp.backends)[0] ?? "";
  return [...new Set([first, ...acp.fallbacks])].filter((name) => Object.hasOwn(acp.backends, name));
}

export function isAllowed({ allowedAgents }: AcpConfig, harness: string): boolean {
  return allowedAgents.length === 0 || allowedAgents.includes("*") || allowedAgents.includes(harness);
}

/** Why the config lets no work go to this harness, or nothing if it does. */
export function whyNoHarness(acp: AcpConfig, harness: string, backend: string | undefined): string | undefined {
  if (!acp.enabled) return "ACP is turned off here (acp.enabled).";
  if (!isOffered(acp)) return "ACP has no backend here. Run covey acp-bridge, and add it under acp.backends.";
  if (!isAllowed(acp, harness)) {
    return `The harness "${harness}" is not in acp.allowedAgents. Allowed: ${acp.allowedAgents.join(", ")}.`;
  }
  if (backendsFor(acp, backend).length > 0) return undefined;
  return `The ACP backend "${backend ?? acp.backend}" is not in acp.backends, which has: ${Object.keys(acp.backends).join(", ")}.`;
}
