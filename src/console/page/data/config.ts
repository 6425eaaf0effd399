import type { Saved, StoredConfig } from "../../../api/config.ts";
import { get, send } from "./api.ts";

type Table = Record<string, unknown>;

const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function merged(before: unknown, change: unknown): unknown {
  if (!isTable(before) || !isTable(change)) return change;
  return {
    ...before,
    ...Object.fromEntries(Object.entries(change).map(([key, it]) => [key, merged(before[key], it)])),
  };
}

export function saveConfig(text: string, ifVersion: number): Promise<Saved> {
  return send("PUT", "/v1/config", text, { "if-match": `"${ifVersion}"` });
}

/** Sets these keys and keeps the others. The service moves a credential among them into a secret. */
export async function changeConfig(change: Table): Promise<Saved> {
  const { version, config } = await get<StoredConfig>("/v1/config");
  return saveConfig(JSON.stringify(merged(config, change)), version);
}
