import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { defaultAgentId } from "../../config/agents.ts";
import { answerError } from "../../http/errors.ts";
import { type AppContext, admitWork, askObject, createRouter, rawResponse, route, scoped } from "../../http/kit.ts";
import { assertAgent, mcpSessionKey } from "../../objects/session/keys.ts";
import { covers } from "../../objects/tenant/keys.ts";
import type { Caller } from "./server.ts";

const query = z.object({
  agent: z.string().trim().toLowerCase().max(64).optional().describe("The agent that the client acts as"),
  session: z
    .string()
    .regex(/^[\w.-]{0,64}$/, "use letters, digits, _, . and -, at most 64 characters")
    .optional()
    .describe("A name that keeps this client's runs apart from those of others"),
});

function callerOf(c: AppContext, sessionKey: string): Caller {
  return {
    mayWrite: covers(c.var.key.scope, "write"),
    ask: (call, args) => askObject(c, sessionAddress(sessionKey), call, args),
    now: () => c.var.network.now(),
    admitWork: () => admitWork(c),
    explain: async (error) => (await answerError(error, c).json<{ error: { message: string } }>()).error.message,
  };
}

export const mcpRoutes = createRouter();

mcpRoutes.openapi(
  route("POST /mcp", "The session tools, as an MCP server", {
    description: "MCP's Streamable HTTP transport. A call that starts, steers or stops a run needs the scope write.",
    ...scoped("read", "header"),
    request: { query, body: { description: "A JSON-RPC message", content: { "*/*": { schema: { type: "object" } } } } },
    responses: {
      200: { description: "A JSON-RPC response, as JSON or as server-sent events" },
      202: { description: "A notification was taken" },
      "4XX": rawResponse("application/json", "A refusal, or a JSON-RPC error"),
    },
  }),
  async (c) => {
    const { config } = c.var.tenant;
    const { agent, session } = c.req.valid("query");
    const agentId = agent || defaultAgentId(config);
    assertAgent(config, agentId);
    const { serveMcp } = await import("./server.ts");
    return serveMcp(callerOf(c, mcpSessionKey(agentId, session)), c.req.raw);
  },
);
