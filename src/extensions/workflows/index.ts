import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { workflowRoutes } from "./routes.ts";
import { workflowHandlers, workflowRuntime } from "./session.ts";
import { agentsWaitTool } from "./swarm/agents-wait.ts";
import { swarmHandlers } from "./swarm/session.ts";
import { structuredOutputTool } from "./swarm/structured-output.ts";
import { workflowTool } from "./tool.ts";

const extension: Extension = {
  name: "workflows",
  config,
  tools: [workflowTool, agentsWaitTool, structuredOutputTool],
  routes: [workflowRoutes],
  runtime: workflowRuntime,
  session: [...workflowHandlers, ...swarmHandlers],
};

export default extension;
