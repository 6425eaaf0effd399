import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { McpServerConfig } from "./config.ts";

export interface Server extends McpServerConfig {
  name: string;
}

export function remoteServers({ config }: TenantSnapshot): Server[] {
  return Object.entries(config.mcp.servers).flatMap(([name, server]) => {
    const isReachable = server.url ? server.transport !== "stdio" : server.runner !== undefined;
    return server.enabled && isReachable ? { ...server, name } : [];
  });
}

export function addressOf(server: Server, tenant: TenantSnapshot): { url: string; headers: Record<string, string> } {
  const headers = Object.entries(server.headers ?? {}).map(([name, value]) => [name, fillSecrets(value, tenant)]);
  return { url: fillSecrets(server.url ?? "", tenant), headers: Object.fromEntries(headers) };
}
