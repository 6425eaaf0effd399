import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { defineCache } from "../../actor/shared-cache.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf } from "../../refusal.ts";
import { mcpLimits } from "./limits.ts";
import type { Server } from "./server.ts";

interface Listing {
  tools: McpTool[];
  expiresAtMs: number;
}

/** The sessions of an isolate share listings, so twenty children need not each ask. */
const listings = defineCache<Listing>("mcp");

/** The server's tools. One that cannot be reached has none, and is left alone for a while. */
export async function toolsOf(session: Session, server: Server, signal: AbortSignal): Promise<McpTool[]> {
  const { host, tenant } = session;
  const cache = listings(host);
  const key = `${tenant.uid} ${tenant.revision} ${server.name}`;
  const known = cache.get(key);
  if (known && known.expiresAtMs > host.now()) return known.tools;
  const startedAtMs = host.now();
  let listing: Listing;
  try {
    const { listTools } = await import("./connection.ts");
    listing = { tools: await listTools(session, server, signal), expiresAtMs: host.now() + mcpLimits.mcpListMs };
  } catch (error) {
    if (signal.aborted) return [];
    const cause = hideSecrets(messageOf(error), tenant).slice(0, 300);
    session.log("warn", "mcp.unreachable", { server: server.name, error: cause });
    // A server that refuses at once is cheap to ask again. One that hangs may hold up a tenth of the time at most.
    const pauseMs = Math.max(mcpLimits.mcpRetryMs, 10 * (host.now() - startedAtMs));
    listing = { tools: [], expiresAtMs: host.now() + Math.min(pauseMs, mcpLimits.mcpListMs) };
  }
  cache.set(key, listing, JSON.stringify(listing.tools).length);
  return listing.tools;
}
