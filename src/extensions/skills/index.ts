import type { Extension } from "../../extension.ts";
import { skillCommand } from "./command.ts";
import config from "./config.ts";
import { skillRoutes } from "./routes.ts";
import { sessionHandlers, skillTools } from "./session.ts";
import { workspaceHandlers } from "./workspace.ts";

const extension: Extension = {
  name: "skills",
  config,
  toolSource: skillTools,
  commands: [skillCommand],
  routes: [skillRoutes],
  session: sessionHandlers,
  workspace: workspaceHandlers,
};

export default extension;
