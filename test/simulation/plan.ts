import type { Settings } from "./world/client.ts";
import { Random } from "./world/random.ts";

// Each seed turns on only some features and faults, and those strongly: rare meetings of two are found sooner so.

const FEATURES = [
  "nesting",
  "chat",
  "threads",
  "tools",
  "approvals",
  "budgets",
  "schemas",
  "forks",
  "timeouts",
  "steers",
  "stops",
  "peerMessages",
  "silence",
  "completions",
  "tasks",
  "cron",
  "files",
  "agents",
  "sandboxes",
  "quotas",
  "new configs",
  "suspensions",
  "deletion",
  "exports",
  "retention",
  "long texts",
  "slow calls",
] as const;
/** A runner comes with its play, and not by chance. */
export type Features = Set<(typeof FEATURES)[number] | "runner">;

/** A seed has the first play whose number divides it. */
const PLAYS = { workflow: 6, "app tools": 23, erasure: 7, runner: 11, people: 1 };
export const TRAITS: string[] = [...Object.keys(PLAYS), ...FEATURES];

export function playOf(seed: number): string {
  return Object.keys(PLAYS).find((name) => seed % PLAYS[name] === 0);
}

/** Whether the seed has that play or feature, without running it. Features are the first thing that a seed chooses. */
export function hasTrait(seed: number, trait: string): boolean {
  const play = playOf(seed);
  return play === trait || (play === "people" && chooseFeatures(new Random(seed)).has(trait));
}

/** The usual chance of each fault, where it is turned on. */
export const FAULTS = {
  "crash at a commit": 0.02,
  "crash between events": 0.03,
  "crash before a reply": 0.03,
  deploy: 0.01,
  outage: 0.006,
  partition: 0.006,
  "lost request": 0.04,
  "lost reply": 0.04,
  "late message": 0.03,
  "duplicate message": 0.1,
  "late alarm": 0.05,
  "provider overloaded": 0.15,
  "provider limits the rate": 0.15,
  "provider cuts the stream": 0.08,
  "provider stalls": 0.03,
  "provider finds the context full": 0.08,
  "provider refuses": 0.05,
  "outside server fails": 0.2,
  "outside server refuses": 0.05,
  "outside reply lost": 0.2,
  "lost signal": 0.1,
};

const CHANCES = {
  nesting: 0.55,
  chat: 0.45,
  cron: 0.2,
  files: 0.2,
  agents: 0.2,
  sandboxes: 0.15,
  quotas: 0.15,
  "new configs": 0.2,
  deletion: 0.06,
  exports: 0.1,
  retention: 0.15,
  suspensions: 0.15,
  "long texts": 0.2,
  "slow calls": 0.2,
};

export function chooseFeatures(random: Random): Features {
  return new Set(FEATURES.filter((name) => random.chance(CHANCES[name] ?? 0.35)));
}

export function chooseFaults(random: Random): { rates: Record<string, number>; left: number } {
  const chosen = Object.entries(FAULTS).filter(() => random.chance(0.3));
  const rates = Object.fromEntries(chosen.map(([kind, rate]) => [kind, rate * random.pick([0.5, 1, 1, 4])]));
  return { rates, left: random.chance(0.08) ? 0 : random.spread(2, 40) };
}

export function chooseLimits(random: Random, features: Features) {
  return {
    maxSpawnDepth: features.has("nesting") ? random.pick([2, 2, 3, 5]) : 1,
    maxChildrenPerAgent: random.pick([1, 2, 3, 5, 20]),
    maxConcurrent: random.pick([1, 1, 2, 3, 8]),
    archiveAfterMinutes: random.pick([0, 0, 1, 60]),
    announceTimeoutMs: random.pick([1000, 120_000]),
  };
}

export function chooseSettings(random: Random, features: Features): Settings {
  return {
    subagents: chooseLimits(random, features),
    fallbacks: random.chance(0.3) ? ["sim/second"] : undefined,
    contextWindow: features.has("long texts") ? 8000 : undefined,
    hasChat: features.has("chat"),
    hasHelper: features.has("agents"),
    sandboxMode: features.has("sandboxes") ? random.pick(["non-main", "non-main", "all"]) : undefined,
    quotas: features.has("quotas")
      ? { maxConcurrent: random.int(1, 2), runSteps: random.spread(2, 10), runSeconds: random.spread(2, 200) }
      : undefined,
    progress: { afterSeconds: 1 },
    tools: {
      sessions: { visibility: "agent" },
      sandbox: { tools: { alsoAllow: ["web_fetch", "message"] } },
      exec: features.has("runner") ? { runner: "box" } : undefined,
    },
    runners: features.has("runner") ? { box: { waitSeconds: random.pick([30, 120]) } } : undefined,
    session: { dmScope: "main", agentToAgent: { maxPingPongTurns: random.pick([0, 1, 2]) } },
    approvals: features.has("approvals")
      ? { tools: ["exec", "web_fetch"], timeoutSeconds: random.pick([60, 259_200]) }
      : undefined,
  };
}
