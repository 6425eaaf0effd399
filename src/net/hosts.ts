import type { SsrfPolicy } from "../config/sections/shared.ts";
import { whyBlocked } from "./guard.ts";

/**
 * Why a URL that a model chose may not be reached, or nothing if it may. The config can open private hosts
 * only where its own URLs may name them, which is `mayOpenPrivate`.
 */
export function whyRefused(address: string, policy: SsrfPolicy, mayOpenPrivate: boolean): string | undefined {
  const host = bare(URL.parse(address)?.hostname ?? "");
  if (isListed(host, policy.blockedHostnames)) return `${host} is among the config's blockedHostnames.`;
  const isOpened = policy.dangerouslyAllowPrivateNetwork === true || isListed(host, policy.allowedHostnames);
  return whyBlocked(address, { allowPrivate: mayOpenPrivate && isOpened });
}

function isListed(host: string, patterns: string[] = []): boolean {
  return patterns.map(bare).some((it) => (it.startsWith("*.") ? host.endsWith(it.slice(1)) : host === it));
}

function bare(hostname: string): string {
  return hostname.toLowerCase().replace(/^\[|\]$|\.+$/g, "");
}
