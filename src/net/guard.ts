import ipaddr from "ipaddr.js";
import type { SsrfPolicy } from "../config/sections/shared.ts";

/** Names that only a machine's own resolver or its local network answers. */
const LOCAL_NAME = /(^|\.)(localhost|local|localdomain|internal|intranet|lan|home|corp|home\.arpa)$/;

/** The lookbehind keeps a long run of dots from being read again and again. */
const END_DOTS = /(?<!\.)\.+$/;

/** The only IPv6 block given out for the public internet. */
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");

export interface UrlPolicy {
  allowPrivate: boolean;
}

/**
 * Why a request may not go to this URL, or nothing if it may. It reads the URL and resolves no name.
 * The reason holds at most the URL's host, since the other parts can carry secrets.
 */
export function whyBlocked(address: string | URL, { allowPrivate }: UrlPolicy): string | undefined {
  // The parser is the one that fetch uses, and it writes every spelling of an IP address in one way.
  const url = URL.parse(address.toString());
  if (!url) return "The address is not a valid URL.";
  if (url.protocol !== "https:" && url.protocol !== "http:") return "Only http and https URLs can be reached.";
  if (url.username || url.password) return "A URL may not hold a user name or password. Send them in a header.";
  if (!allowPrivate && isPrivateHost(url.hostname))
    return `${url.hostname} is a private address, which may not be reached.`;
  return undefined;
}

function isPrivateHost(hostname: string): boolean {
  if (hostname.startsWith("[")) {
    const address = ipaddr.IPv6.parse(hostname.slice(1, -1));
    return address.range() !== "unicast" || !address.match(GLOBAL_IPV6);
  }
  const name = hostname.replace(END_DOTS, "");
  if (ipaddr.IPv4.isValid(name)) return ipaddr.IPv4.parse(name).range() !== "unicast";
  return !name.includes(".") || LOCAL_NAME.test(name);
}

/**
 * Why a URL that a model chose may not be reached, or nothing if it may. The config can open private hosts
 * only where its own URLs may name them, which is `mayOpenPrivate`.
 */
export function whyRefused(address: string, policy: SsrfPolicy, mayOpenPrivate: boolean): string | undefined {
  const host = bare(URL.parse(address)?.hostname ?? "");
  if (isListed(host, policy.blockedHostnames)) return `${host} is among the config's blockedHostnames.`;
  return whyBlocked(address, policyFor(address, policy, mayOpenPrivate));
}

export function policyFor(address: string, policy: SsrfPolicy, mayOpenPrivate: boolean): UrlPolicy {
  const host = bare(URL.parse(address)?.hostname ?? "");
  const isOpened = policy.dangerouslyAllowPrivateNetwork === true || isListed(host, policy.allowedHostnames);
  return { allowPrivate: mayOpenPrivate && isOpened };
}

function isListed(host: string, patterns: string[] = []): boolean {
  return patterns.map(bare).some((it) => (it.startsWith("*.") ? host.endsWith(it.slice(1)) : host === it));
}

function bare(hostname: string): string {
  return hostname
    .toLowerCase()
    .replace(/^\[|\]$/g, "")
    .replace(END_DOTS, "");
}
