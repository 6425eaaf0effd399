import { entriesOf, isTable, mapValues, type Path } from "./document.ts";
import type { ConfigPart } from "./part.ts";

// An older Covey stored keys that it did not know, and ignored them. An upgrade alone must not make such a key spend,
// send, run or stop anything. So the tenant notes which of these keys were known when its config was stored, and the
// others stay ignored until it is stored again. Nor may such a key keep a file from loading: one with a wrong value is
// ignored whole, as it was then, with a warning. For a limit among them, see `lost-limits.ts`.

const CORE_NEW_KEYS = [
  "monthlyBudget",
  "users",
  "http",
  "tools.subagents.tools.alsoAllow",
  "tools.exec.runner",
  "tools.exec.backgroundMs",
  "tools.exec.notifyOnExit",
  "agents.defaults.modelPolicy",
  "agents.list.*.modelPolicy",
  "agents.entries.*.modelPolicy",
  "agents.list.*.tools.exec.runner",
  "agents.entries.*.tools.exec.runner",
];

export function newKeysOf(parts: readonly ConfigPart[]): string[] {
  return [...CORE_NEW_KEYS, ...parts.flatMap((part) => part.newKeys ?? [])];
}

/** The paths in a document that a key such as `agents.list.*.heartbeat` stands for. */
export function pathsOf(value: unknown, key: string): Path[] {
  const [step, ...rest] = key.split(".");
  return entriesOf(value)
    .filter(([name]) => step === "*" || step === name)
    .flatMap(([name, item]) => (rest.length > 0 ? pathsOf(item, rest.join(".")) : [[]]).map((path) => [name, ...path]));
}

export function without(value: unknown, [step, ...rest]: Path): unknown {
  if (rest.length > 0) return mapValues(value, (item, name) => (name === step ? without(item, rest) : item));
  return isTable(value) ? Object.fromEntries(Object.entries(value).filter(([name]) => name !== step)) : value;
}
