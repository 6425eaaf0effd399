import type { Extension } from "../../extension.ts";
import { mcpRoutes } from "./routes.ts";
import { mcpServerHandlers } from "./session.ts";

const extension: Extension = {
  name: "mcp-server",
  routes: [mcpRoutes],
  session: mcpServerHandlers,
};

export default extension;
