import { z } from "zod";
import type { Remark, Table } from "../../config/document.ts";
import { isTable, tablesAt, valueAt } from "../../config/document.ts";
import { group, list, mapOf, oneOf, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import { LOCAL_RUNNER, namedRunners } from "../../config/runners.ts";
import { runnerName } from "../../config/sections/exec.ts";

const timeoutMs = z.number().positive().max(3_600_000);

const server = z.object({
  enabled: z.boolean().default(true).describe("Whether the server's tools are offered."),
  url: text("The server's address. An entry with neither this nor `runner` is skipped."),
  runner: runnerName
    .optional()
    .describe("In place of `url`: the [runner](runners.md) that offers a server of this name."),
  transport: oneOf(
    ["streamable-http", "sse", "stdio"],
    "The default is `streamable-http`, or `sse` for a URL whose path ends in `/sse`.",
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

/** The service only ever asks a runner for a server by name, so what says how to start one is taken out. */
function placeStdioServers(input: Table): Remark[] {
  const path = ["mcp", "servers"];
  const servers = valueAt(input, path);
  if (!isTable(servers)) return [];
  const hasLocal = namedRunners(input).includes(LOCAL_RUNNER);
  return tablesAt(input, path)
    .filter(([, server]) => "command" in server && !("url" in server))
    .flatMap(([name, { command, args, cwd, env, runner = hasLocal ? LOCAL_RUNNER : undefined, ...rest }]) => {
      if (runner === undefined) delete servers[name];
      else servers[name] = { ...rest, runner };
      if (runner === LOCAL_RUNNER) return [];
      const message =
        runner === undefined
          ? 'This stdio MCP server is left out, since it names no runner. Under covey dev, add runner: "local".'
          : "Its command is not used. The runner starts the server of this name in its own runner.json5.";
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
  newKeys: ["mcp.servers.*.runner"],
  translate: placeStdioServers,
};

export default config;
