import { type LoadedConfig, loadConfig as load } from "../../../src/config/load.ts";

export * from "../../../src/config/load.ts";

const KEPT = 100;
const known = new WeakMap<object, Map<string, LoadedConfig>>();

/** A tenant reads its config again after each crash. That is a pure function, and a tenth of a simulation's time. */
export function loadConfig(text: string, parts): LoadedConfig {
  if (!(known.get(parts)?.size < KEPT)) known.set(parts, new Map());
  const byText = known.get(parts);
  if (!byText.has(text)) byText.set(text, load(text, parts));
  return byText.get(text);
}
