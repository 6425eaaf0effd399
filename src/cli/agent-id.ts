import type { StoredConfig } from "../api/config.ts";
import { defaultAgentId } from "../config/agents.ts";
import type { Client } from "./client.ts";
import { loadConfig } from "./config.ts";

/** The agent that was named, else the default one of the service's config. */
export async function agentIdOf(client: Client, named: string | undefined): Promise<string> {
  if (named !== undefined) return named;
  const { config } = await client.get<StoredConfig>("/v1/config");
  return defaultAgentId(loadConfig(JSON.stringify(config)).config);
}
