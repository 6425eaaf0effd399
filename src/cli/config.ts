import { configJsonSchema as schemaWithParts } from "../config/json-schema.ts";
import { type LoadedConfig, loadConfig as loadWithParts } from "../config/load.ts";
import { loadConfigParts } from "./modules.ts";

const parts = await loadConfigParts();

/** Reads a config as the built-in Worker does. */
export function loadConfig(text: string): LoadedConfig {
  return loadWithParts(text, parts);
}

export function configJsonSchema(): Record<string, unknown> {
  return schemaWithParts(parts);
}
