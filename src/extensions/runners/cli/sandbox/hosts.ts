import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";

export interface HostRules {
  /** From the service's config. */
  allowedHosts: string[];
  /** Whether the tenant's config may name private addresses. */
  allowPrivate: boolean;
  /** The owner's list, if there is one. */
  ownersHosts: string[] | undefined;
}

function matching(patterns: string[], host: string, port: number): string[] {
  return patterns.filter((pattern) => {
    const [, name = "", itsPort = port] = /^(.+?)(?::(\d+))?$/.exec(pattern) ?? [];
    return Number(itsPort) === port && (name.startsWith("*") ? host.endsWith(name.slice(1)) : host === name);
  });
}

/** The addresses to connect to, or an error that says why a command may not. They are not looked up a second time. */
export async function addressesOf(
  rules: HostRules,
  hostname: string,
  port: number,
): Promise<{ address: string; family: number }[]> {
  const host = hostname.replace(/\.$/, "");
  const listed = matching(rules.allowedHosts, host, port);
  const owners = matching(rules.ownersHosts ?? [], host, port);
  if (listed.length === 0) throw new Error("it is not among the runner's allowedHosts in the config");
  if (rules.ownersHosts && owners.length === 0) throw new Error("the runner's owner does not allow it");
  const addresses = await lookup(host.replace(/^\[|\]$/g, ""), { all: true });
  // Whoever controls a name under a pattern also controls where it leads.
  const isNamed = [...owners, ...(rules.allowPrivate ? listed : [])].some((pattern) => !pattern.startsWith("*"));
  if (isNamed || addresses.every(({ address }) => ipaddr.process(address).range() === "unicast")) return addresses;
  throw new Error("it is a private address, which the runner's owner has not listed by name");
}
