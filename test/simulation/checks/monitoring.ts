import type { Evidence } from "./evidence.ts";

/** Each entry comes from a session's transaction, by the mailbox. A command's key makes its repeats harmless. */
export function* auditedOnce({ auditLog, deeds }: Evidence) {
  const count = (action, target) => auditLog.filter((it) => it.action === action && it.target === target).length;
  const all = deeds("stop").filter((deed) => deed.isReset);
  for (const [sessionKey, resets] of Map.groupBy(all, (deed) => deed.sessionKey)) {
    const entries = count("session.reset", sessionKey);
    if (entries !== resets.length) yield `${sessionKey} was reset ${resets.length} times, in ${entries} entries.`;
  }
}

/** At rest, what a scrape would show is what the tenant's lists show. */
export function* metricsHold({ health, listed }: Evidence) {
  const ended = Object.values<number>(health.outcomes).reduce((sum, count) => sum + count, 0);
  const undelivered = listed.filter(({ delivery }) => delivery === "undelivered").length;
  if (health.unended.length > 0 || health.undelivered !== undelivered || ended !== listed.length)
    yield `Of ${listed.length} tasks, ${undelivered} are undelivered, and the metrics have ${JSON.stringify(health)}.`;
}
