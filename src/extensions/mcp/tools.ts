import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Session } from "../../objects/session/session.ts";
import { identityOf } from "../../objects/session/tools/identity.ts";
import { defineTool, errorResult, type Tool } from "../../objects/session/tools/tool.ts";
import { messageOf } from "../../refusal.ts";
import { matchesTool } from "../../text/tool-names.ts";
import { toolsOf } from "./catalog.ts";
import { mcpLimits } from "./limits.ts";
import { toolName } from "./names.ts";
import { toToolResult } from "./result.ts";
import { remoteServers, type Server } from "./server.ts";

/** The server checks the arguments, by its own schema. */
const anyArguments = z.record(z.string(), z.unknown());

export function discoverMcpTools(session: Session, signal: AbortSignal): Promise<Tool[]> | undefined {
  const servers = remoteServers(session.tenant);
  return servers.length > 0 ? discover(session, servers, signal) : undefined;
}

async function discover(session: Session, servers: Server[], signal: AbortSignal): Promise<Tool[]> {
  const listed = await Promise.all(servers.map((server) => toolsOf(session, server, signal)));
  const taken = new Set<string>();
  return servers.flatMap((server, index) =>
    (listed[index] ?? [])
      .filter((tool) => passesFilter(tool.name, server))
      .slice(0, mcpLimits.mcpTools)
      .map((tool) => {
        const name = toolName(server.name, tool.name, taken);
        taken.add(name.toLowerCase());
        return wrap(name, server, tool);
      }),
  );
}

function passesFilter(name: string, { toolFilter: { include = [], exclude = [] } = {} }: Server): boolean {
  return (include.length === 0 || matchesTool(include, name)) && !matchesTool(exclude, name);
}

function wrap(name: string, server: Server, tool: McpTool): Tool {
  const { readOnlyHint, idempotentHint } = tool.annotations ?? {};
  return defineTool({
    name,
    description: tool.description ?? tool.title ?? tool.name,
    parameters: anyArguments,
    schema: () => ({ properties: {}, ...tool.inputSchema }),
    accepted: () => tool.inputSchema,
    server: server.name,
    verbatim: "all",
    repeatable: readOnlyHint === true || idempotentHint === true,
    parallel: server.supportsParallelToolCalls,
    async execute(given, call) {
      const { session, signal } = call;
      const request = { tool, args: withoutBlanks(given, tool), identity: identityOf(call), signal };
      const { callTool } = await import("./connection.ts");
      try {
        return toToolResult(await callTool(session, server, request));
      } catch (error) {
        signal.throwIfAborted();
        const caution = readOnlyHint ? "" : " The call may have taken effect all the same.";
        return errorResult(`The MCP server ${server.name} failed: ${messageOf(error).slice(0, 1000)}.${caution}`);
      }
    },
  });
}

/** Models fill optional fields with `null` and `""`. For a field that the server requires, they are values. */
function withoutBlanks(args: Record<string, unknown>, { inputSchema }: McpTool): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(args).filter(
      ([name, value]) => (value !== null && value !== "") || inputSchema.required?.includes(name),
    ),
  );
}
