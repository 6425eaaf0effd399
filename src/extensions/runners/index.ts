import { sendersWith } from "../../actor/receive.ts";
import { runnerOf } from "../../config/runners.ts";
import type { Extension } from "../../extension.ts";
import { keyRevoked, workspaceErased } from "../../objects/tenant/hooks.ts";
import config from "./config.ts";
import { commandHandlers } from "./hub/commands.ts";
import { connectionHandlers } from "./hub/connection.ts";
import { machineHandlers } from "./hub/machine.ts";
import { dialEndpoint, dropKey, HUB_PREFIX, hubAddress, removeCopy } from "./protocol.ts";
import { runnerRoutes } from "./routes.ts";
import { sessionHandlers } from "./session/events.ts";
import { execTool } from "./session/exec.ts";
import { processTool } from "./session/process.ts";
import { workspaceHandlers } from "./workspace.ts";

const extension: Extension = {
  name: "runners",
  config,
  routes: [runnerRoutes],
  tools: [processTool],
  toolSource: ({ config, state }) => (runnerOf(config, state.agentId) ? Promise.resolve([execTool]) : undefined),
  dialProgram(session, { runner, kind, name, parameters = {} }) {
    const query = new URLSearchParams({ program: JSON.stringify({ kind, name, parameters }) });
    const request = new Request(`https://hub${dialEndpoint.name}?${query}`, { headers: { upgrade: "websocket" } });
    return session.host.fetch({ tenant: session.self.tenant, address: hubAddress(runner) }, request);
  },
  session: sessionHandlers,
  gateway: [...connectionHandlers, ...commandHandlers, ...machineHandlers],
  workspace: workspaceHandlers,
  tenant: [
    keyRevoked.handle((tenant, { id, scope, name }) => {
      if (scope === "runner") tenant.send(hubAddress(name), dropKey, { keyId: id });
    }),
    workspaceErased.handle((tenant, { address }) => {
      for (const hub of sendersWith(tenant, HUB_PREFIX)) tenant.send(hub, removeCopy, { workspace: address });
    }),
  ],
};

export default extension;
