import type { Route } from "../../../api/route.ts";
import type { Config } from "../../../config/schema.ts";
import { findAccount, whyNoThreads } from "../accounts.ts";
import { channelsLimits } from "../limits.ts";

const DEFAULTS = {
  enabled: true,
  spawnSessions: true,
  idleHours: 24,
  maxAgeHours: 0,
  defaultSpawnContext: "fork",
};

export function threadSettings(config: Config, route: Route): typeof DEFAULTS {
  const account = findAccount(config, route);
  const channel = account && config.channels[account.channel];
  return {
    ...DEFAULTS,
    ...config.session.threadBindings,
    ...channel?.threadBindings,
    ...account?.settings.threadBindings,
  };
}

/** Why no thread in this chat can be bound, if that is so. */
export function whyNoBinding(config: Config, route: Route | undefined): string | undefined {
  const account = route?.context?.conversationKey ? findAccount(config, route) : undefined;
  if (!route || !account) return "this work did not come from a person in a chat";
  if (!threadSettings(config, route).enabled) return "threadBindings.enabled is false";
  return whyNoThreads(account, route);
}

export function threadName(name: string): string {
  return name.replace(/\s+/g, " ").trim().slice(0, channelsLimits.threadNameChars).toWellFormed() || "Sub-agent";
}
