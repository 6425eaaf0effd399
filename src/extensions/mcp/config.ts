import { z } from "zod";
import type { Remark, Table } from "../../config/document.ts";
import { isTable, tablesAt, valueAt } from "../../config/document.ts";
import { group, list, mapOf, oneOf, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";

const timeoutMs = z.number().positive().max(3_600_000);

const server = z.object({
  enabled: z.boolean().default(true).describe("Whether the server's tools are offered."),
  url: text("The server's address. An entry without one, such as a stdio server, is skipped."),
  transport: oneOf(
    ["streamable-http", "sse", "stdio"],
    "Unset, `sse` for a URL whose path ends in `/sse`, else `streamable-http`.",
  ),
  headers: mapOf(z.string(), "Sent with every request, such as `Authorization`."),
  connectionTimeoutMs: timeoutMs.default(10_000).describe("The time to connect, and to list the tools."),
  requestTimeoutMs: timeoutMs.default(60_000).describe("The time for one tool call; each progress report renews it."),
  supportsParallelToolCalls: z.boolean().default(false).describe("Whether the calls of one step may run together."),
  toolFilter: group({
    include: list("Only these tools, by the server's own names. `*` matches any text."),
    exclude: list("Not these tools."),
  }),
});
export type McpServerConfig = z.infer<typeof server>;

const mcpSchema = z.object({
  servers: z.record(z.string(), server).default({}).describe("Remote MCP servers. A tool is named `<server>__<tool>`."),
});

function dropStdioServers(input: Table): Remark[] {
  const path = ["mcp", "servers"];
  const servers = valueAt(input, path);
  if (!isTable(servers)) return [];
  return tablesAt(input, path)
    .filter(([, server]) => "command" in server && !("url" in server))
    .map(([name]) => {
      delete servers[name];
      const message =
        "Covey cannot start a program, so this stdio MCP server is left out. Serve it over HTTP and give its url.";
      return { path: [...path, name], message };
    });
}

declare module "../../config/schema.ts" {
  interface Config {
    mcp: z.infer<typeof mcpSchema>;
  }
}

const config: ConfigPart = {
  keys: { mcp: mcpSchema.prefault({}) },
  translate: dropStdioServers,
};

export default config;
